package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// A build may set these, as in -ldflags "-X main.release=v1.2.3 -X main.releaseCommit=HASH". They take precedence over
// what Go records by itself, which is nothing under "go run", in a linked Git worktree, or with -buildvcs=false.
var release, releaseCommit string

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = new(debug.BuildInfo)
	}
	return describeBuild(release, releaseCommit, info)
}

// describeBuild gives the version, the Go version, the platform and the commit. Scripts rely on that order.
func describeBuild(givenVersion, givenCommit string, info *debug.BuildInfo) string {
	return fmt.Sprintf("%s %s %s/%s commit %s",
		cmp.Or(givenVersion, info.Main.Version, "(devel)"),
		runtime.Version(), runtime.GOOS, runtime.GOARCH,
		cmp.Or(givenCommit, recordedCommit(info), "unknown"))
}

// recordedCommit returns the commit that Go recorded, or "". It ends in "-dirty" if the clone had uncommitted changes.
func recordedCommit(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	hash := settings["vcs.revision"]
	if hash != "" && settings["vcs.modified"] == "true" {
		return hash + "-dirty"
	}
	return hash
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Long: `Print the version, the Go version, the platform, and the commit that this program was built from.

Go records no commit under "go run", in a linked Git worktree, or with -buildvcs=false. "make build" records it there too.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(a.stdout, "zonegate", version())
			return err
		},
	}
}
