package zones

import (
	"fmt"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/yamlfile"
)

// Freeze is a time during which only the updates of records that follow a source are written. The zero Freeze is none.
type Freeze struct {
	// Until is in UTC.
	Until time.Time
	// Reason is one line, and may be empty.
	Reason string
}

// Active reports whether the freeze holds at a time.
func (f Freeze) Active(now time.Time) bool { return !f.Until.IsZero() && now.Before(f.Until) }

// String gives words that follow "frozen", such as: until 2027-01-04T09:00:00Z (holidays).
func (f Freeze) String() string {
	if f.Reason == "" {
		return "until " + f.Until.Format(time.RFC3339)
	}
	return fmt.Sprintf("until %s (%s)", f.Until.Format(time.RFC3339), f.Reason)
}

// ApprovesAt is Approves at a time. During a freeze only the policy's ids count.
func (e *Estate) ApprovesAt(now time.Time, team, id string) bool {
	if e.Policy != nil && e.Policy.Freeze.Active(now) {
		team = NoTeam
	}
	return e.Approves(team, id)
}

const maxFreezeReason = 200

var freezeKeys = []string{"until", "reason"}

func parseFreeze(doc *yamlfile.Doc, node *yaml.Node) Freeze {
	if node == nil {
		return Freeze{}
	}
	fields, ok := doc.Fields(node, "freeze", freezeKeys...)
	if !ok {
		return Freeze{}
	}
	until, _ := yamlfile.Scalar(doc, doc.Require(node, fields, "until", "2027-01-04T09:00:00Z"), "until", parseInstant)
	reason, _ := yamlfile.Scalar(doc, fields.Get("reason"), "reason", parseFreezeReason)
	return Freeze{Until: until, Reason: reason}
}

func parseInstant(text string) (time.Time, error) {
	instant, err := time.Parse(time.RFC3339, strings.TrimSpace(text))
	if err != nil {
		return time.Time{}, fmt.Errorf("%.60q is not a date with a time and an offset, such as 2027-01-04T09:00:00Z", text)
	}
	return instant.UTC(), nil
}

func parseFreezeReason(text string) (string, error) {
	reason := strings.Join(strings.Fields(text), " ")
	if len(reason) > maxFreezeReason {
		return "", fmt.Errorf("the reason is over the limit of %d bytes", maxFreezeReason)
	}
	return reason, nil
}

func freezeSchema() schema {
	return yamlfile.FieldsSchema(freezeKeys, schemas{
		"until":  yamlfile.PatternSchema(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:\d\d)$`).About("When the freeze ends, such as 2027-01-04T09:00:00Z."),
		"reason": yamlfile.TextSchema().With("maxLength", maxFreezeReason).About("Shown with whatever the freeze holds."),
	}, "until").About("Until then, only updates of records that follow a source are written. Only this file's approve releases the rest.")
}

func (d *description) freeze(before, after Freeze) {
	switch {
	case before == after:
	case after == Freeze{}:
		d.say("the freeze %s is lifted", before)
	case before == Freeze{}:
		d.say("DNS is frozen %s: only updates of records that follow a source are written", after)
	default:
		d.say("DNS is frozen %s, instead of %s", after, before)
	}
}
