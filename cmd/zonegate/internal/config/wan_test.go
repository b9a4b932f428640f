package config

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/render/wanip/wantest"
)

func TestWANFamilies(t *testing.T) {
	const v4, v6 = "203.0.113.7", "2001:db8::7"
	serve := func(addr netip.Addr) string {
		server, err := wantest.NewHTTP(addr)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(server.Close)
		return fmt.Sprintf("%q", server.URL)
	}
	urls := strings.NewReplacer("FOUR", serve(netip.MustParseAddr(v4)), "SIX", serve(netip.MustParseAddr(v6)), "DOWN", serve(netip.Addr{}))
	for section, want := range map[string][2]string{
		"{detectors: [FOUR, SIX]}":                                             {v4, v6},
		"{detectors: FOUR, ipv6: {detectors: SIX}}":                            {v4, v6},
		"{detectors: [FOUR, DOWN], quorum: 1, ipv6: {detectors: [SIX, DOWN]}}": {v4, "quorum of 2"},
		"{detectors: [FOUR, DOWN], ipv6: {detectors: [SIX, DOWN], quorum: 1}}": {"quorum of 2", v6},
		"{detectors: [FOUR, SIX], ipv6: {detectors: DOWN}}":                    {v4, "quorum of 1"},
		"{ipv6: {detectors: SIX}}":                                             {"no detectors are listed for IPv4", v6},
	} {
		detector := mustParse(t, minimal+"wan: "+urls.Replace(section)).WAN.Detector
		for i, family := range []wanip.Family{wanip.IPv4, wanip.IPv6} {
			addr, err := detector.Detect(t.Context(), family)
			_, notAddress := netip.ParseAddr(want[i])
			if (err == nil) != (notAddress == nil) || !strings.Contains(fmt.Sprint(addr, err), want[i]) {
				t.Errorf("%s, %s: got %v, %v; want %s", section, family, addr, err, want[i])
			}
		}
	}
}

func TestWANErrorsNameTheirLine(t *testing.T) {
	for line, want := range map[string]string{
		"ipv6: {}":                                                 `"detectors" is missing`,
		"ipv6: {quorum: 1}":                                        `"detectors" is missing`,
		"ipv6: {detectors: []}":                                    "wan.ipv6: no detectors",
		"ipv6: {detectors: a.test}":                                "neither an http(s) URL",
		"ipv6: ['https://a.test']":                                 "wan.ipv6",
		"ipv6: {detectors: 'https://a.test', quorum: 2}":           "wan.ipv6: the quorum is 2",
		"ipv6: {detectors: 'https://a.test', quorum: 0}":           "wan.ipv6.quorum must be at least 1",
		"ipv6: {detectors: ['https://a.test', 'https://A.test/']}": "vote twice",
		"ipv6: {detectors: 'https://a.test', interval: 1m}":        `unknown key "interval" in wan.ipv6`,
	} {
		_, err := Parse("c.yaml", []byte("wan:\n  detectors: https://a.test\n  "+line+"\n"+minimal))
		problems, _ := errors.AsType[Problems](err)
		if len(problems) != 1 || problems[0].Line != 3 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q on line 3", line, err, want)
		}
	}
	for _, section := range []string{"{}", "{interval: 1m}", "{quorum: 1, ipv6: {detectors: 'https://a.test'}}"} {
		if _, err := Parse("c.yaml", []byte(minimal+"wan: "+section)); !strings.Contains(fmt.Sprint(err), `"detectors" is missing`) {
			t.Errorf("%s: got %v", section, err)
		}
	}
}

// The families of each service are as its makers or users document them. No test calls one.
func TestShippedDetectorsServeBothFamilies(t *testing.T) {
	dualStack := map[string]bool{"https://api64.ipify.org": true, "https://icanhazip.com": true, "stun:stun.l.google.com:19302": true}
	list, quoted := regexp.MustCompile(`detectors: \[(".*")\]`), regexp.MustCompile(`"([^"]+)"`)
	lists := 0
	for _, pattern := range []string{"README.md", "docs/*.md", "deploy/*/*.yaml", "deploy/*/*/*.yaml", "cmd/zonegate/starter/*.yaml"} {
		files, _ := filepath.Glob(filepath.Join("../../../..", pattern))
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range list.FindAllStringSubmatch(string(text), -1) {
				lists++
				for _, detector := range quoted.FindAllStringSubmatch(match[1], -1) {
					if !dualStack[detector[1]] {
						t.Errorf("%s: %s is not known to serve both families", file, detector[1])
					}
				}
			}
		}
	}
	if lists < 4 {
		t.Errorf("found only %d lists of detectors", lists)
	}
}
