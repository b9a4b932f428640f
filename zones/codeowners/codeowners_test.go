package codeowners_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/codeowners"
)

const policy = `zones: {x.com: {providers: p}}
admins: "@root"
teams:
  a: {names: a.x.com, reviewers: ["@o/a", a@x.technology]}
  a.yaml: {names: y.x.com, reviewers: "@o/y"}
  docs: {names: d.x.com, reviewers: "@o/docs"}
  c: {names: c.x.com}
`

func version(dir, policy, owners string) codeowners.Version {
	v := codeowners.Version{Estate: zones.Load(dir, []zones.File{{Path: strings.TrimPrefix(dir+"/_policy.yaml", "./"), Data: []byte(policy)}}, nil)}
	if owners != "" {
		v.File = zones.File{Path: "docs/CODEOWNERS", Data: []byte(owners)}
	}
	return v
}

func generated(t *testing.T, dir string) string {
	t.Helper()
	text, _, err := codeowners.Generate(version(dir, policy, "").Estate.Policy, dir)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestGeneratedLinesLeaveNoGap(t *testing.T) {
	for _, dir := range []string{"zones", ".", "my dns/zöne~s"} {
		v := version(dir, policy, "* @anyone\n"+generated(t, dir))
		if pressing, rest := codeowners.Review(nil, v, v, nil); len(pressing)+len(rest) > 0 {
			t.Errorf("%s: %v %v", dir, pressing, rest)
		}
	}
}

func TestEditsThatOpenGaps(t *testing.T) {
	good := generated(t, "zones")
	base := version("zones", policy, good)
	for added, want := range map[string]string{
		"/zones/a.yml @O/A @Root # any case\r\n":                                                  "",
		"/ @x\n!zones @x\n/zones/[a].yaml @x\n* not-an-owner\n/Zones/ @x\n\\#a @x\n\xff\x00 @x\n": "",
		"/zones/a.yml":                        "no owner has to approve changes to zones/a.yml",
		"/zones/a/ @o/a @o/docs":              "@o/docs, not among the reviewers of a or the admins",
		"/zones/c/*/ @o/a":                    "zones/c/*/*.yaml",
		"_policy.yml @o/a":                    "zones/_policy.yml",
		"/.github/ @ci":                       ".github/CODEOWNERS",
		strings.Repeat("#", 3<<20):            "3 MB",
		strings.Repeat("*a*b @x\n", 100_000):  "cannot be checked",
		"* " + strings.Repeat("@x ", 100_000): "cannot be checked",
	} {
		pressing, rest := codeowners.Review(base.Estate.Policy, base, version("zones", policy, good+added), nil)
		if got := fmt.Sprint(pressing); len(pressing) != min(len(want), 1) || !strings.Contains(got, want) || len(rest) > 0 {
			t.Errorf("%.40q: want %q, got %s and %v", added, want, got, rest)
		}
	}
}

func TestTouchedFilesAreJudgedByTheBase(t *testing.T) {
	owners := generated(t, "zones") + "/zones/a.yaml @eve\n"
	base := version("zones", policy, owners)
	for _, merged := range []codeowners.Version{
		version("zones", policy, generated(t, "zones")),
		version("zones", strings.Replace(policy, `"@o/a"`, `"@o/a", "@eve"`, 1), owners),
	} {
		if pressing, _ := codeowners.Review(base.Estate.Policy, base, merged, []string{"zones/a.yaml"}); !strings.Contains(fmt.Sprint(pressing), "@eve") {
			t.Errorf("got %v", pressing)
		}
	}
}

func TestAPolicyWithNoReviewersGetsNoWarning(t *testing.T) {
	v := version("zones", "zones: {x.com: {providers: p}}\nteams: {a: {names: x.com}}", "")
	if pressing, rest := codeowners.Review(nil, v, v, []string{"zones/a.yaml", "zones/_policy.yaml"}); len(pressing)+len(rest) > 0 {
		t.Errorf("got %v and %v", pressing, rest)
	}
}

func TestAFaultOfEncodingIsNamedAsTheCause(t *testing.T) {
	good := generated(t, "zones")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(good)
	for owners, want := range map[string]string{
		"\ufeff* @root\n":    "",
		"# caf\xe9\n" + good: "",
		"#\n*\xa0@root\n":    "docs/CODEOWNERS:2: this line is not UTF-8",
		utf16:                "iconv -f UTF-16 -t UTF-8 docs/CODEOWNERS",
		utf16[2:]:            "iconv -f UTF-16LE -t UTF-8 docs/CODEOWNERS",
	} {
		v := version("zones", policy, owners)
		_, rest := codeowners.Review(nil, v, v, nil)
		if len(rest) != min(len(want), 1) || !strings.Contains(fmt.Sprint(rest), want) {
			t.Errorf("%.40q: want %q, got %v", owners, want, rest)
		}
	}
}

func TestAFaultOfEncodingThatOnlyMovesIsNotNew(t *testing.T) {
	const owners = "*\xa0@root\n"
	base := version("zones", policy, owners)
	merged := version("zones", policy, "# A remark.\n"+owners)
	pressing, rest := codeowners.Review(base.Estate.Policy, base, merged, nil)
	if strings.Contains(fmt.Sprint(pressing), "after this merge") || !strings.Contains(fmt.Sprint(rest), "docs/CODEOWNERS:2: this line") {
		t.Errorf("got %v and %v", pressing, rest)
	}
}
