package record

import "testing"

func TestParseTTL(t *testing.T) {
	for text, want := range map[string]uint32{"0": 0, "300": 300, "0300": 300, "5m": 300, "1H30m": 5400, "1d": 86400, "1w": 604800, "2147483647": MaxTTL} {
		if got, err := ParseTTL(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-1", "1.5", "1h30", "m", "0x10", "1_000", "5 m", "2147483648", "9999999999w", "99999999999999999999999"} {
		if got, err := ParseTTL(text); err == nil {
			t.Errorf("%q was read as %d", text, got)
		}
	}
}
