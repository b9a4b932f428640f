// Package notify tells chat systems and other webhooks when the controller's state changes. Tracker decides what is
// news, Sink words it for one receiver, and Sender delivers it. Only Sender does I/O.
package notify

import (
	"context"
	"fmt"
	"slices"
)

// Kind says what happened. Kinds are a public contract.
type Kind string

// The kinds; docs/configuration.md says when each is sent.
const (
	Failed    Kind = "failed"
	Held      Kind = "held"
	Degraded  Kind = "degraded"
	Recovered Kind = "recovered"
	Drift     Kind = "drift"
	WAN       Kind = "wan"
	Pinned    Kind = "pinned"
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{Failed, Held, Degraded, Recovered, Drift, WAN, Pinned} }

// Event is one change of state.
type Event struct {
	Kind Kind
	// Team is "" if the event concerns the whole installation.
	Team string
	// Text is safe to show in chat, and does not name the team.
	Text string
}

// Sink is one receiver.
type Sink struct {
	// URL yields the address to post to, which is a credential.
	URL func(context.Context) (string, error)
	// Kinds and Teams filter the events. An empty list lets all through.
	Kinds []Kind
	Teams []string
}

// Message is the body of a post. Its JSON field names are a public contract.
type Message struct {
	Text  string `json:"text"`
	Event Kind   `json:"event"`
	Owner string `json:"owner"`
	// Team is "" unless the message is about one team. Teams is given if it is about several.
	Team  string   `json:"team"`
	Teams []string `json:"teams,omitempty"`
	// URL leads to the commit in force, or is "" if there is no forge. It is never the receiver's address.
	URL string `json:"url"`
}

// maxApart is the most teams that each get a message of their own for the same kind of event. A provider that is
// down degrades every team at once.
const maxApart = 3

// messages returns what the sink is told of the events of one moment.
func (s Sink) messages(events []Event, owner, url string) []Message {
	var messages []Message
	for _, kind := range Kinds() {
		wanted := slices.DeleteFunc(slices.Clone(events), func(event Event) bool { return event.Kind != kind || !s.wants(event) })
		for _, message := range word(wanted) {
			message.Text = "Zonegate " + literal(owner) + ": " + message.Text
			message.Event, message.Owner, message.URL = kind, owner, url
			messages = append(messages, message)
		}
	}
	return messages
}

// wants lets an event of the whole installation pass any list of teams, as it concerns them all.
func (s Sink) wants(event Event) bool {
	return (len(s.Kinds) == 0 || slices.Contains(s.Kinds, event.Kind)) &&
		(len(s.Teams) == 0 || event.Team == "" || slices.Contains(s.Teams, event.Team))
}

// word gives the text and the teams of the messages for events of one kind. An event of the whole installation has a
// message of its own.
func word(events []Event) []Message {
	var ofInstallation, ofTeams []Message
	var teams []string
	for _, event := range events {
		if event.Team == "" {
			ofInstallation = append(ofInstallation, Message{Text: event.Text})
			continue
		}
		ofTeams = append(ofTeams, Message{Text: literal(event.Team) + " " + event.Text, Team: event.Team})
		teams = append(teams, event.Team)
	}
	if len(teams) > maxApart {
		text := fmt.Sprintf("%s\nThe same event for %d more teams: %s", ofTeams[0].Text, len(teams)-1, list(teams[1:]))
		ofTeams = []Message{{Text: text, Teams: teams}}
	}
	return append(ofInstallation, ofTeams...)
}
