// Package monorepo generates a large Git repository that is mostly not zone files, to measure Zonegate against.
// It needs the git binary. The same Shape always gives the same commits.
package monorepo

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"time"
)

// Shape says how large a repository is.
type Shape struct {
	// Commits counts those of the branch, and Files the source files at its tip. Both must be positive.
	Commits, Files int
	// Zones holds more files by their paths. They come with the first commit and never change, so that a search for
	// their last change passes the whole history.
	Zones map[string]string
}

// Generate makes a bare repository in dir with the branch main, and packs it as a forge would.
func Generate(ctx context.Context, dir string, shape Shape) error {
	if err := git(ctx, nil, "init", "--quiet", "--bare", "--initial-branch=main", dir); err != nil {
		return err
	}
	stream, out := io.Pipe()
	defer stream.Close()
	go func() {
		buffered := bufio.NewWriter(out)
		writeHistory(buffered, shape)
		out.CloseWithError(buffered.Flush())
	}()
	if err := git(ctx, stream, "-C", dir, "-c", "pack.compression=1", "fast-import", "--quiet"); err != nil {
		return err
	}
	return git(ctx, nil, "-C", dir, "repack", "--quiet", "-a", "-d", "-F")
}

// Push adds a commit that writes the files to the branch main of the repository in dir.
func Push(ctx context.Context, dir, subject string, files map[string]string) error {
	var stream bytes.Buffer
	writeCommit(&stream, time.Now(), subject)
	stream.WriteString("from refs/heads/main^0\n")
	writeFiles(&stream, files)
	return git(ctx, &stream, "-C", dir, "fast-import", "--quiet")
}

// writeHistory writes the commits for git fast-import. The first has a tenth of the files, and the others come evenly.
func writeHistory(out io.Writer, shape Shape) {
	sources := newSources(shape.Files)
	start := time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	for i := range shape.Commits {
		writeCommit(out, start.Add(time.Duration(i)*time.Hour), sources.message())
		if i == 0 {
			writeFiles(out, shape.Zones)
		}
		due := shape.Files/10 + (shape.Files-shape.Files/10)*(i+1)/shape.Commits
		writeFiles(out, sources.change(due))
	}
}

func writeCommit(out io.Writer, when time.Time, message string) {
	fmt.Fprintf(out, "commit refs/heads/main\ncommitter Dev <dev@example.com> %d +0000\ndata %d\n%s\n", when.Unix(), len(message), message)
}

func writeFiles(out io.Writer, files map[string]string) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(out, "M 100644 inline %s\ndata %d\n%s\n", path, len(files[path]), files[path])
	}
}

func git(ctx context.Context, stdin io.Reader, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Stdin = stdin
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("git %v: %w: %s", args, err, bytes.TrimSpace(output))
	}
	return nil
}
