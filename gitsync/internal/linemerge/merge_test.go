package linemerge

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var cases = flag.Int("cases", 600, "how many merges to compare with git")

func yamlLines(rng *rand.Rand, n, variety int) (lines []string) {
	stock := []string{"  ttl: 300\n", "  type: A\n", "\n", "  values:\n", "    - 192.0.2.1\n", "  type: TXT\r\n"}
	for range n {
		if k := rng.IntN(variety); k < len(stock) {
			lines = append(lines, stock[k])
		} else {
			lines = append(lines, fmt.Sprintf("- name: host%d\n", rng.IntN(variety*variety/4)))
		}
	}
	return lines
}

func edit(rng *rand.Rand, lines []string, variety int) []string {
	lines = slices.Clone(lines)
	for range 1 + rng.IntN(3) {
		at, from := rng.IntN(len(lines)+1), rng.IntN(len(lines)+1)
		added := yamlLines(rng, rng.IntN(5), variety+rng.IntN(2)*rng.IntN(40))
		if rng.IntN(3) == 0 {
			added = slices.Clone(lines[from:min(len(lines), from+rng.IntN(9))])
		}
		lines = slices.Replace(lines, at, min(len(lines), at+rng.IntN(4)), added...)
	}
	return lines
}

func TestAgreesWithGitMerge(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("ZONEGATE_REQUIRE_SERVERS") != "1" {
		t.Skip("git is not installed")
	}
	rng := rand.New(rand.NewPCG(1, 2))
	texts := make([][3]string, *cases)
	for i := range texts {
		variety := 2 + rng.IntN(9)
		base := yamlLines(rng, rng.IntN([]int{20, 80, 600}[i%3]), variety)
		ours, theirs := edit(rng, base, variety), edit(rng, base, variety)
		if i%7 == 0 {
			theirs = edit(rng, ours, variety)
		}
		for side, lines := range [][]string{base, ours, theirs} {
			if texts[i][side] = strings.Join(lines, ""); rng.IntN(15) == 0 {
				texts[i][side] = strings.TrimSuffix(texts[i][side], "\n")
			}
		}
	}
	var stream strings.Builder
	for side, branch := range []string{"base", "ours", "theirs"} {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter T <t@example.com> 1 +0000\ndata 0\n", branch)
		if side > 0 {
			stream.WriteString("from refs/heads/base\n")
		}
		for i, text := range texts {
			fmt.Fprintf(&stream, "M 100644 inline %d\ndata %d\n%s\n", i, len(text[side]), text[side])
		}
	}
	dir := t.TempDir()
	for _, args := range []string{"init -q", "fast-import --quiet", "checkout -q ours", "merge --no-commit theirs"} {
		git := exec.Command("git", strings.Fields("-c user.name=T -c user.email=t@example.com "+args)...)
		git.Dir, git.Stdin = dir, strings.NewReader(stream.String())
		git.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := git.CombinedOutput()
		if exit := new(exec.ExitError); err != nil && (!errors.As(err, &exit) || exit.ExitCode() != 1) {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	cleanMerges := 0
	for i, text := range texts {
		want, err := os.ReadFile(fmt.Sprintf("%s/%d", dir, i))
		if err != nil {
			t.Fatal(err)
		}
		got, clean := Merge([]byte(text[0]), []byte(text[1]), []byte(text[2]))
		if gitClean := !bytes.Contains(want, []byte("<<<<<<<")); clean != gitClean || clean && !bytes.Equal(got, want) {
			t.Errorf("case %d differs: clean is %t, and %t for git", i, clean, gitClean)
		}
		if clean {
			cleanMerges++
		}
	}
	if cleanMerges < *cases/4 || cleanMerges > *cases*9/10 {
		t.Errorf("%d of %d merges are clean: the cases are one-sided", cleanMerges, *cases)
	}
}

func TestGivesUp(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for name, texts := range map[string][2]string{
		"binary":         {"\x00\na\n", "\x00\nb\n"},
		"too many lines": {strings.Repeat("\n", maxLines), "a\n"},
		"too costly":     {strings.Join(yamlLines(rng, 9000, 3), ""), strings.Join(yamlLines(rng, 9000, 3), "")},
	} {
		const top = "first\nsecond\n"
		if _, clean := Merge([]byte(top+texts[0]), []byte(top+texts[1]), []byte("new\n"+top+texts[0])); clean {
			t.Errorf("%s: the merge is clean", name)
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc\n", "x\nb\nc\n", "a\nb\ny")
	f.Add(strings.Repeat("a\nb\n", 70), strings.Repeat("b\na\n", 71), "a\n")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		merged, clean := Merge([]byte(base), []byte(ours), []byte(theirs))
		swapped, swappedClean := Merge([]byte(base), []byte(theirs), []byte(ours))
		if clean != swappedClean || !bytes.Equal(merged, swapped) {
			t.Errorf("%q (%t), but %q (%t) with the sides swapped", merged, clean, swapped, swappedClean)
		}
	})
}
