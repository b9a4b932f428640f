package config

import (
	"strings"
	"testing"
)

func TestMistakesInNotifyAreNamedWithoutTheAddress(t *testing.T) {
	const address = "https://chat.example/hooks/T0KEN"
	for section, want := range map[string]string{
		`[{url: "` + address + `"}]`:          "must say where the credential is kept",
		`[{url:` + address + `}]`:             `"url" is missing`,
		`["` + address + `"]`:                 "must be a mapping",
		`[{url: "` + address + `}]`:           "c.yaml:3",
		`[{url: {env: "` + address + `"}}]`:   "must say where the credential is kept",
		`[{url: {env: A}, events: [drifts]}]`: `unknown event "drifts"`,
		`[{url: {env: A}, teams: []}]`:        "leave the key out to mean all",
	} {
		_, err := Parse("c.yaml", []byte("owner: o\nproviders: {local: {type: zonefile}}\nnotify: "+section+"\n"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "T0KEN") {
			t.Errorf("%s: got %v", section, err)
		}
	}
}
