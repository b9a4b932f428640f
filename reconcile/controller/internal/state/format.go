package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/notify"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	formatVersion = 1
	// maxStateSize is what the causes and the journal may fill the state up to. A ConfigMap holds 1 MiB.
	maxStateSize = 1016 << 10
	// maxListSize bounds the JSON of each list of sets, in bytes. What does not fit is left out, and the state says so.
	maxListSize = 56 << 10
	// firstMaxGuarded is where versions that wrote no "loss" cut their list of holds.
	firstMaxGuarded = 300
	// noLoss is how reconcile.NoLoss is stored, to tell it from a state that has no such field.
	noLoss = "none"
)

// document is the stored form. Later versions may add fields, and must keep reading these.
type document struct {
	Version      int          `json:"version"`
	Commit       gitsync.Hash `json:"commit,omitempty"`
	Pull         int          `json:"pull,omitempty"`
	CommitTime   time.Time    `json:"commitTime,omitzero"`
	Withheld     []Withheld   `json:"withheld,omitempty"`
	Begun        []string     `json:"begun,omitempty"`
	Spent        []string     `json:"spent,omitempty"`
	Unreported   []int        `json:"unreported,omitempty"`
	Merges       []Merge      `json:"merges,omitempty"`
	Removed      []savedSet   `json:"removed,omitempty"`
	Added        []savedSet   `json:"added,omitempty"`
	Vanished     []savedSet   `json:"vanished,omitempty"`
	Guarded      []savedSet   `json:"guarded,omitempty"`
	Deleted      []savedSet   `json:"deleted,omitempty"`
	FormerGrants []savedSet   `json:"formerGrants,omitempty"`
	Told         notify.Told  `json:"told,omitzero"`
	Gifts        []savedSet   `json:"gifts,omitempty"`
	// Losses lists the targets whose memory is not whole, and Loss applies to all.
	Losses []savedSet     `json:"losses,omitempty"`
	Loss   reconcile.Loss `json:"loss,omitempty"`
	Files  *PackedFiles   `json:"files,omitempty"`
	Causes Causes         `json:"causes,omitzero"`
	// Journal is newest first, and Dropped counts the entries that have made room for others.
	Journal []report.Apply `json:"journal,omitempty"`
	Dropped int            `json:"dropped,omitempty"`
}

// savedSet is one entry of one target's memory.
type savedSet struct {
	Zone     record.Name         `json:"zone"`
	Provider string              `json:"provider"`
	Name     record.Name         `json:"name,omitempty"`
	Type     record.Type         `json:"type,omitempty"`
	Since    time.Time           `json:"since,omitzero"`
	Rule     reconcile.GuardRule `json:"rule,omitempty"`
	Team     string              `json:"team,omitempty"`
	Value    string              `json:"value,omitempty"`
	Loss     reconcile.Loss      `json:"loss,omitempty"`
}

func (s savedSet) key() record.Key { return record.Key{Name: s.Name, Type: s.Type} }

func encode(s State) ([]byte, error) {
	doc := document{
		Version: formatVersion, Commit: s.Commit, Pull: s.Pull, CommitTime: s.CommitTime.UTC(), Withheld: s.Withheld,
		Begun: s.Begun, Spent: s.Spent, Merges: s.Unreported, Told: s.Told,
	}
	for _, merge := range s.Unreported {
		for _, pull := range merge.Pulls {
			doc.Unreported = append(doc.Unreported, pull.Number)
		}
	}
	if s.Files != nil && !s.Files.TooLarge {
		doc.Files = s.Files
	}
	removed, added, vanished, guarded, deleted, formerGrants, losses := list{}, list{}, list{}, list{}, list{}, list{}, list{}
	gifts := list{}
	for target, memory := range s.Memories {
		for gift := range memory.Gifts {
			gifts.add(target, savedSet{Name: gift.Name, Value: gift.Value, Team: gift.Team})
		}
		for key := range memory.Removed {
			removed.add(target, savedSet{Name: key.Name, Type: key.Type})
		}
		for key := range memory.Added {
			added.add(target, savedSet{Name: key.Name, Type: key.Type})
		}
		for key, since := range memory.Vanished {
			vanished.add(target, savedSet{Name: key.Name, Type: key.Type, Since: since.UTC()})
		}
		for key, rule := range memory.Guarded {
			guarded.add(target, savedSet{Name: key.Name, Type: key.Type, Rule: rule})
		}
		for key, at := range memory.Deleted {
			deleted.add(target, savedSet{Name: key.Name, Type: key.Type, Since: at.UTC()})
		}
		for grant, team := range memory.FormerGrants {
			formerGrants.add(target, savedSet{Name: grant, Team: team})
		}
		if memory.Loss != reconcile.NoLoss {
			losses.add(target, savedSet{Loss: memory.Loss})
		}
	}
	// A set that is left out of these two gets a new grace period, which is safe.
	doc.Removed, _ = removed.fit()
	doc.Vanished, _ = vanished.fit()
	// An added set that is left out counts as one that its team already had. That weakens only the rule of "over half".
	// It is not recorded as a loss, because a large merge that a crash interrupts would then have all its deletions held.
	doc.Added, _ = added.fit()
	// A value whose giver is left out counts as any team's, which is safe.
	doc.Gifts, _ = gifts.fit()
	// Anything else that is left out could let a deletion go.
	fitOrLose := func(l list) []savedSet {
		sets, leftOut := l.fit()
		for _, target := range leftOut {
			delete(losses, target)
			losses.add(target, savedSet{Loss: reconcile.HoldsLost})
		}
		return sets
	}
	doc.Guarded, doc.Deleted, doc.FormerGrants = fitOrLose(guarded), fitOrLose(deleted), fitOrLose(formerGrants)

	listed, unlisted := losses.fit()
	loss := s.Loss
	for _, target := range unlisted {
		loss = worse(loss, losses[target][0].Loss)
	}
	doc.Losses, doc.Loss = listed, cmp.Or(loss, noLoss)

	// The other lists and the files can fill the state by themselves. Without what was told, a notice is only sent again.
	room := maxStateSize - sizeOf(doc)
	if room < 0 {
		doc.Told.Conditions = nil
		room = maxStateSize - sizeOf(doc)
	}
	if room < 0 {
		doc.Gifts = nil
		room = maxStateSize - sizeOf(doc)
	}
	doc.Causes = s.Causes.fit(min(room/2, maxCausesSize))
	journal := s.Journal.fit(room - sizeOf(doc.Causes))
	doc.Journal, doc.Dropped = journal.applies(), journal.dropped
	return json.Marshal(doc)
}

func worse(a, b reconcile.Loss) reconcile.Loss {
	if a == reconcile.HoldsLost || b == reconcile.NoLoss {
		return a
	}
	return b
}

// list gathers one kind of entry, by target.
type list map[reconcile.Target][]savedSet

func (l list) add(target reconcile.Target, set savedSet) {
	set.Zone, set.Provider = target.Zone, target.Provider
	l[target] = append(l[target], set)
}

// fit returns, sorted, the entries of as many targets as fit in maxListSize. Those with the fewest entries come first.
// It also returns the other targets.
func (l list) fit() (sets []savedSet, leftOut []reconcile.Target) {
	const overhead = 100 // of an entry's JSON
	targets := slices.SortedFunc(maps.Keys(l), func(a, b reconcile.Target) int { return cmp.Or(len(l[a])-len(l[b]), a.Compare(b)) })
	size := 0
	for i, target := range targets {
		for _, set := range l[target] {
			size += len(set.Zone) + len(set.Provider) + len(set.Name) + len(set.Team) + len(set.Value) + overhead
		}
		if size > maxListSize {
			return sets, targets[i:]
		}
		slices.SortFunc(l[target], func(a, b savedSet) int {
			return cmp.Or(a.key().Compare(b.key()), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Team, b.Team))
		})
		sets = append(sets, l[target]...)
	}
	return sets, nil
}

// decode gives a state in which all is lost if there is no data, and beside an error.
func decode(data []byte) (State, error) {
	if len(data) == 0 {
		return State{Loss: reconcile.AllLost}, nil
	}
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return State{Loss: reconcile.AllLost}, err
	}
	s := State{
		Commit: doc.Commit, Pull: doc.Pull, CommitTime: doc.CommitTime, Files: doc.Files, Withheld: doc.Withheld,
		Begun: doc.Begun, Spent: doc.Spent, Unreported: doc.merges(), Told: doc.Told,
		Memories: map[reconcile.Target]reconcile.Memory{}, Loss: doc.loss(),
		Causes: doc.Causes, Journal: newLog(doc.Journal, doc.Dropped),
	}
	memoryOf := func(set savedSet) reconcile.Memory {
		target := reconcile.Target{Zone: set.Zone, Provider: set.Provider}
		if _, ok := s.Memories[target]; !ok {
			s.Memories[target] = reconcile.Memory{
				Removed:      map[record.Key]bool{},
				Added:        map[record.Key]bool{},
				Vanished:     map[record.Key]time.Time{},
				Deleted:      map[record.Key]time.Time{},
				Guarded:      map[record.Key]reconcile.GuardRule{},
				FormerGrants: map[record.Name]string{},
				Gifts:        map[reconcile.Gift]bool{},
				Loss:         s.Loss,
			}
		}
		return s.Memories[target]
	}
	for _, set := range doc.Vanished {
		if set.Since.IsZero() { // how the first release saved a removed set
			memoryOf(set).Removed[set.key()] = true
		} else {
			memoryOf(set).Vanished[set.key()] = set.Since
		}
	}
	for _, set := range doc.Removed {
		memoryOf(set).Removed[set.key()] = true
	}
	for _, set := range doc.Added {
		memoryOf(set).Added[set.key()] = true
	}
	for _, set := range doc.Losses {
		memory := memoryOf(set)
		memory.Loss = worse(memory.Loss, set.Loss)
		s.Memories[reconcile.Target{Zone: set.Zone, Provider: set.Provider}] = memory
	}
	for _, set := range doc.Guarded {
		memoryOf(set).Guarded[set.key()] = cmp.Or(set.Rule, reconcile.OverHalf)
	}
	for _, set := range doc.Deleted {
		memoryOf(set).Deleted[set.key()] = set.Since
	}
	for _, set := range doc.Gifts {
		memoryOf(set).Gifts[reconcile.Gift{Name: set.Name, Value: set.Value, Team: set.Team}] = true
	}
	for _, set := range doc.FormerGrants {
		memoryOf(set).FormerGrants[set.Name] = set.Team
	}
	return s, nil
}

// merges falls back on the numbers that the first release saved. It knew the commit of only the newest pull request.
func (d *document) merges() []Merge {
	if len(d.Merges) > 0 || len(d.Unreported) == 0 {
		return d.Merges
	}
	var merge Merge
	for _, number := range d.Unreported {
		pull := Pull{Number: number}
		if number == d.Pull {
			pull.Commit = d.Commit
		}
		merge.Pulls = append(merge.Pulls, pull)
	}
	return []Merge{merge}
}

func (d *document) loss() reconcile.Loss {
	switch {
	case d.Loss == noLoss:
		return reconcile.NoLoss
	case d.Loss == "" && len(d.Guarded) >= firstMaxGuarded:
		return reconcile.HoldsLost
	case d.Loss == "" && d.Commit == "":
		return reconcile.AllLost
	}
	return d.Loss
}
