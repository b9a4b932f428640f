package branch

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// line is a history and a forge, which count the commits that are read.
type line struct {
	gitsync.Forge
	links  map[gitsync.Hash]gitsync.Link
	merged map[gitsync.Hash]int
	reads  int
}

func newLine() *line {
	return &line{links: map[gitsync.Hash]gitsync.Link{}, merged: map[gitsync.Hash]int{}}
}

func (l *line) add(parent gitsync.Hash, changesZones, merged bool) gitsync.Hash {
	hash := gitsync.Hash(fmt.Sprintf("%040d", len(l.links)))
	link := gitsync.Link{Commit: gitsync.Commit{Hash: hash}, Time: time.Unix(int64(len(l.links)), 0), ChangesZones: changesZones}
	if parent != "" {
		link.Parents = []gitsync.Hash{parent}
	}
	l.links[hash] = link
	if merged {
		l.merged[hash] = len(l.links)
	}
	return hash
}

func (l *line) Link(hash gitsync.Hash) (gitsync.Link, error) {
	l.reads++
	link, ok := l.links[hash]
	if !ok {
		return link, gitsync.ErrNotFetched
	}
	return link, nil
}

func (l *line) IsAncestor(older, newer gitsync.Hash) (bool, error) {
	for newer != "" && newer != older {
		newer = firstParent(l.links[newer])
	}
	return newer == older, nil
}

func (l *line) MergedPull(_ context.Context, hash gitsync.Hash) (*gitsync.Pull, error) {
	if l.merged[hash] == 0 {
		return nil, nil
	}
	return &gitsync.Pull{Number: l.merged[hash]}, nil
}

func (l *line) newGate() *gate { return &gate{history: l, answers: newAnswers(l)} }

func judged(t *testing.T, g *gate, tip, last gitsync.Hash) verdict {
	t.Helper()
	v, err := g.judge(t.Context(), tip, position{commit: last}, func(gitsync.Hash) (bool, error) { return true, nil })
	if err != nil {
		t.Fatal(err)
	}
	v.unsettled = 0 // It depends on when the gate first saw a commit.
	return v
}

func TestPollReadsOnlyNewCommits(t *testing.T) {
	l := newLine()
	inForce := l.add("", true, true)
	tip := inForce
	for i := range 5000 {
		tip = l.add(tip, i == 2500, false)
	}
	g := l.newGate()
	judged(t, g, tip, inForce)
	for pushed := range 4 {
		for range pushed {
			tip = l.add(tip, false, true)
		}
		l.reads = 0
		v := judged(t, g, tip, inForce)
		if v.commit != inForce || len(v.unreviewed) != 1 || l.reads > pushed+3 {
			t.Errorf("after %d new commits: read %d, and got %+v", pushed, l.reads, v)
		}
	}
}

func TestStretchesChangeNoVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	l := newLine()
	g := l.newGate()
	var tip, last gitsync.Hash
	anyCommit := func() gitsync.Hash { return gitsync.Hash(fmt.Sprintf("%040d", random.IntN(len(l.links)))) }
	for round := range 300 {
		for range random.IntN(2*maxRebase) >> random.IntN(8) {
			tip = l.add(tip, false, false)
		}
		tip = l.add(tip, random.IntN(3) == 0, random.IntN(3) == 0)
		switch random.IntN(12) {
		case 0:
			tip = anyCommit()
		case 1:
			last = anyCommit()
		}
		got, want := judged(t, g, tip, last), judged(t, l.newGate(), tip, last)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d: got %+v, want %+v", round, got, want)
		}
		last = got.commit
	}
}
