package record

import "strconv"

// Options say how a set is served, at the providers that have such a choice. See provider.Limits.AsStored.
type Options struct {
	// Proxied says whether the provider answers with its own proxy's addresses. A live set has On or Unset.
	Proxied Switch
	// AutoTTL leaves the TTL to the provider. The set's TTL is then used at providers that have no automatic one.
	AutoTTL bool
}

// Switch is a setting that need not be given.
type Switch uint8

// Unset keeps what is live.
const (
	Unset Switch = iota
	On
	Off
)

// SwitchOf returns On or Off.
func SwitchOf(on bool) Switch {
	if on {
		return On
	}
	return Off
}

// IsProxied reports whether the proxy is on.
func (o Options) IsProxied() bool { return o.Proxied == On }

// TTLText spells the TTL as a team file would: seconds, or auto.
func (s *Set) TTLText() string {
	if s.AutoTTL {
		return "auto"
	}
	return strconv.FormatUint(uint64(s.TTL), 10)
}

// Serving puts the TTL and the options in words, such as "TTL 300" or "TTL auto, proxied".
func (s *Set) Serving() string {
	if s.IsProxied() {
		return "TTL " + s.TTLText() + ", proxied"
	}
	return "TTL " + s.TTLText()
}
