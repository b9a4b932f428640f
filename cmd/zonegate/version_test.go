package main

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestVersionNamesTheCommit(t *testing.T) {
	const hash, pseudoVersion = "0123456789abcdef0123456789abcdef01234567", "v0.0.0-20260102030405-0123456789ab"
	recorded := func(version, revision, modified string) debug.BuildInfo {
		return debug.BuildInfo{
			Main:     debug.Module{Version: version},
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: revision}, {Key: "vcs.modified", Value: modified}},
		}
	}
	for name, c := range map[string]struct {
		givenVersion, givenCommit string
		info                      debug.BuildInfo
		wantVersion, wantCommit   string
	}{
		"a clean clone":       {info: recorded(pseudoVersion, hash, "false"), wantVersion: pseudoVersion, wantCommit: hash},
		"uncommitted changes": {info: recorded(pseudoVersion+"+dirty", hash, "true"), wantVersion: pseudoVersion + "+dirty", wantCommit: hash + "-dirty"},
		"no commit yet":       {info: recorded("(devel)", "", "true"), wantVersion: "(devel)", wantCommit: "unknown"},
		"nothing recorded":    {wantVersion: "(devel)", wantCommit: "unknown"},
		"a given version":     {givenVersion: "v1.2.3", info: recorded(pseudoVersion, hash, "false"), wantVersion: "v1.2.3", wantCommit: hash},
		// In a worktree that lies inside another clone, Go records the outer clone's commit.
		"a given commit": {givenCommit: "fedcba", info: recorded(pseudoVersion, hash, "true"), wantVersion: pseudoVersion, wantCommit: "fedcba"},
	} {
		want := c.wantVersion + " " + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH + " commit " + c.wantCommit
		if got := describeBuild(c.givenVersion, c.givenCommit, &c.info); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
