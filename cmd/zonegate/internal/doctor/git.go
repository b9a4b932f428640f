package doctor

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/gitsync"
)

// branch is the result of the check of Git.
type branch struct {
	line Line
	// tip has the zone files if the line is OK.
	tip gitsync.Snapshot
}

// fetchBranch uses a temporary clone, since the controller's is for one process at a time.
func (e *exam) fetchBranch(ctx context.Context) branch {
	about, git := Topic{Check: Git}, e.Config.Git
	if git == nil {
		return branch{line: about.skipped(`the configuration has no git section, which only "zonegate run" needs`)}
	}
	borrowsToken := git.Token != nil && !slices.ContainsFunc(e.Config.Credentials, func(c config.Credential) bool { return c.Key == "git.token" })
	if key := e.lacks(func(c config.Credential) bool { return isGitCredential(c) || borrowsToken && isForgeCredential(c) }); key != "" {
		return branch{line: about.skipped("%s cannot be read", key)}
	}

	options := git.Options
	options.CacheDir = ""
	repo, err := gitsync.Open(options)
	if _, isLocalFault := errors.AsType[*fs.PathError](err); isLocalFault {
		return branch{line: about.failed("%v", err).fix("Set $TMPDIR to a directory that can be written, for the temporary clone.")}
	}
	if err != nil {
		return branch{line: about.failed("%v", err).fix("Correct the git section of the configuration.")}
	}
	defer repo.Close()

	commit, err := within(ctx, e.Timeout, repo.Fetch)
	if err != nil {
		return branch{line: about.failed("%v", err).fix("%s", fetchFix(err, borrowsToken))}
	}
	tip, err := repo.Snapshot(commit)
	const dirFix = "Set git.dir to the directory of the zone files, from the repository's root, or push the files there."
	switch {
	case err != nil:
		return branch{line: about.failed("%v", err).fix(dirFix)}
	case len(tip.Files) == 0 && e.Dir != nil:
		// That is how a new repository looks until its first pull request is merged.
		return branch{line: about.warning("fetched %s at %s, which has no zone files in %s yet", git.Branch, commit.Short(), git.Dir).
			fix("Merge the local files into %s. If they are there already, correct git.dir.", git.Branch)}
	case len(tip.Files) == 0:
		return branch{line: about.failed("the branch %s has no zone files in %s", git.Branch, git.Dir).fix(dirFix)}
	}
	return branch{line: about.ok("fetched %s at %s, which has %s in %s", git.Branch, commit.Short(), count(len(tip.Files), "file"), git.Dir), tip: tip}
}

func fetchFix(err error, borrowsToken bool) string {
	switch {
	case errors.Is(err, errTimeout):
		return timeoutFix("the Git server")
	case errors.Is(err, gitsync.ErrAuth) && borrowsToken:
		return "Git uses the forge's credential. Check that it is valid, and that it may read the repository's contents."
	case errors.Is(err, gitsync.ErrAuth):
		return "Set git.token to a token that is valid, and that may read the repository."
	case errors.Is(err, gitsync.ErrNoRepository):
		return "Check git.url. A private repository is also not found if the credential may not read it."
	case errors.Is(err, gitsync.ErrNoBranch):
		return "Push the branch, or set git.branch to the one that has the zone files."
	}
	return "Check git.url, and that this machine can reach the server. For SSH, also check git.sshKey and git.knownHosts."
}
