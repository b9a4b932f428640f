package webhook

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// endpoint is the protocol's record set. One that was decoded is encoded again as the server gave it, with its labels
// and any fields that are not known here, since a server may need them to find its records.
type endpoint struct {
	endpointFields
	// received is nil for an endpoint that was built here.
	received json.RawMessage
}

type endpointFields struct {
	Name          string      `json:"dnsName"`
	Type          record.Type `json:"recordType"`
	Targets       []string    `json:"targets"`
	TTL           int64       `json:"recordTTL"`
	SetIdentifier string      `json:"setIdentifier,omitempty"`
	Properties    []property  `json:"providerSpecific,omitempty"`
}

// property is a setting that only one kind of server understands, such as a weight or a proxy.
type property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (e *endpoint) UnmarshalJSON(data []byte) error {
	*e = endpoint{received: slices.Clone(data)}
	return json.Unmarshal(data, &e.endpointFields)
}

func (e endpoint) MarshalJSON() ([]byte, error) {
	if e.received != nil {
		return e.received, nil
	}
	return json.Marshal(e.endpointFields)
}

// withTargets returns a received endpoint with other targets, and all else as it was.
func (e endpoint) withTargets(targets []string) (endpoint, error) {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(e.received, &fields)
	if err != nil {
		return endpoint{}, err
	}
	fields["targets"], err = json.Marshal(targets)
	if err != nil {
		return endpoint{}, err
	}
	e.Targets = targets
	e.received, err = json.Marshal(fields)
	return e, err
}

func (e endpoint) key() record.Key {
	return record.Key{Name: canonicalName(e.Name), Type: record.Type(strings.ToUpper(string(e.Type)))}
}

func (e endpoint) hasUsableTTL() bool { return e.TTL >= 0 && e.TTL <= record.MaxTTL }

// canonicalName also undoes the escape by which some hosts list a wildcard.
func canonicalName(name string) record.Name {
	return record.Name(strings.ToLower(strings.TrimSuffix(strings.ReplaceAll(name, `\052`, "*"), ".")))
}

// newEndpoint spells a set as external-dns would.
func newEndpoint(set *record.Set, quoting Quoting) endpoint {
	targets := make([]string, len(set.Values))
	for i, value := range set.Values {
		switch {
		case set.Type == record.TXT:
			targets[i] = quoting.spell(value)
		case set.Type == record.SRV || set.Type == record.NAPTR || targetsRoot(value):
			targets[i] = value
		default:
			targets[i] = strings.TrimSuffix(value, ".")
		}
	}
	return endpoint{endpointFields: endpointFields{Name: string(set.Name), Type: set.Type, Targets: targets, TTL: int64(sentTTL(set))}}
}

func targetsRoot(value string) bool { return value == "." || strings.HasSuffix(value, " .") }

// zoneTexts returns the endpoint's targets as zone-file text. A host name in a target is always a full one, with or
// without its last dot.
func (e endpoint) zoneTexts(quoting Quoting) []string {
	texts := slices.Clone(e.Targets)
	switch e.key().Type {
	case record.TXT:
		return quoting.zoneTexts(e.Targets)
	case record.CNAME, record.DNAME, record.MX, record.NAPTR, record.NS, record.PTR, record.SRV:
		for i, text := range texts {
			texts[i] = strings.TrimSuffix(text, ".") + "."
		}
	}
	return texts
}

// liveSet joins the endpoints of one name and type, of which some servers list one for each value. It returns nil if
// there are none.
func (p *Provider) liveSet(zone record.Name, endpoints []endpoint, quoting Quoting) *record.Set {
	if len(endpoints) == 0 {
		return nil
	}
	key := endpoints[0].key()
	ttl := uint32(unsetTTL)
	if endpoints[0].hasUsableTTL() {
		ttl = uint32(endpoints[0].TTL)
	}
	manageable := slices.Contains(p.types, key.Type)
	var texts []string
	for _, e := range endpoints {
		texts = append(texts, e.zoneTexts(quoting)...)
		if e.TTL != int64(ttl) {
			ttl = unsetTTL
		}
		if e.SetIdentifier != "" || len(e.Targets) == 0 || !e.hasUsableTTL() || !p.adjustments.Load().areDefaults(key.Type, e.Properties) {
			manageable = false
		}
	}
	set := record.LiveSet(string(key.Name), key.Type, ttl, texts, zone)
	set.Opaque = set.Opaque || !manageable || key.Type.IsSingle() && len(set.Values) > 1
	return &set
}
