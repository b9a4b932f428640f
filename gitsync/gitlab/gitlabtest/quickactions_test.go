package gitlabtest

import (
	"slices"
	"testing"
)

// The tests of the client's escaping are worth only as much as this extractor.
func TestExtractCommands(t *testing.T) {
	for _, c := range []struct {
		body, rest string
		commands   []string
	}{
		{"text\n/merge\nmore \n", "text\nmore", []string{"merge"}},
		{"/CLOSE\t\n/label ~bug", "", []string{"close", "label"}},
		{"a\r\n\r/mer\rge\r\n", "a", []string{"merge"}},
		{"say /merge\n /merge\n/etc/hosts", "say /merge\n /merge\n/etc/hosts", nil},
		{"```\n/merge\n```", "```\n/merge\n```", nil},
		{"```\n/merge", "```", []string{"merge"}},
		{"````text\n```\n/merge\n````", "````text\n```\n````", []string{"merge"}},
	} {
		if rest, commands := extractCommands(c.body); rest != c.rest || !slices.Equal(commands, c.commands) {
			t.Errorf("%q: got %q and %q, want %q and %q", c.body, rest, commands, c.rest, c.commands)
		}
	}
}
