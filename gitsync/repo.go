// Package gitsync reads the repository that declares the zones: the files of a commit, a pull request as
// it would be merged, and the commit in force. It needs no git binary.
package gitsync

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/memo"
	"github.com/zonegate/zonegate/gitsync/internal/pack"
	"github.com/zonegate/zonegate/gitsync/internal/remote"
	"github.com/zonegate/zonegate/gitsync/internal/store"
)

// Options says which repository to read, and how.
type Options struct {
	// URL is an https, http, ssh or file URL, USER@HOST:PATH, or a local path.
	URL string
	// Branch defaults to main.
	Branch string
	// Dir is the folder of the zone files, from the repository's root. It defaults to zones.
	Dir string
	// CodeOwnersPaths lists where the forge looks for CODEOWNERS, in its order. The default is every path for which
	// IsCodeOwners is true, and no other may be given.
	CodeOwnersPaths []string
	// CacheDir keeps the clone, for one process at a time. Without it, a temporary one is used.
	CacheDir string
	// MaxFileSize is in bytes, and defaults to 32 MiB.
	MaxFileSize int64
	// Token, if set, is asked for the HTTP password at each fetch.
	Token func(context.Context) (string, error)
	// Username goes with Token, and defaults to x-access-token.
	Username string
	// SSHKey, if set, is asked for a PEM private key at each fetch. Without it, the SSH agent is used.
	SSHKey func(context.Context) (string, error)
	// KnownHosts is the path of a known_hosts file. It defaults to $SSH_KNOWN_HOSTS, then the usual files.
	KnownHosts string
	// Log, if set, is told when work in the background fails.
	Log *slog.Logger
}

// ErrNotFetched is wrapped by the error for a commit that no fetch has brought.
var ErrNotFetched = errors.New("not fetched")

// Repo is a cached clone. It is safe for concurrent use, and its errors contain no credential.
type Repo struct {
	branch, dir string
	maxFileSize int64
	remote      *remote.Remote
	store       *store.Store
	cacheDir    string
	temporary   bool
	now         func() time.Time
	log         *slog.Logger

	codeOwnersPaths []string

	merged   *memo.Cache[[3]plumbing.Hash, mergedText]
	links    *memo.Cache[plumbing.Hash, Link]
	ancestry *memo.Cache[[2]plumbing.Hash, bool]
	answers  answers

	open  context.Context // ends with Close
	close context.CancelFunc
	busy  sync.RWMutex // read-locked by each fetch, and locked by Close

	tip      atomic.Pointer[plumbing.Hash]
	fetching chan struct{} // locked during a fetch of the branch; guards tidying
	tidying  *tidying      // the last run, or nil

	lanes       lanes
	pullLimits  pack.Limits
	pullTimeout time.Duration
}

// Open prepares the cache. It does not use the network.
func Open(options Options) (*Repo, error) {
	r := &Repo{
		branch:      cmp.Or(options.Branch, "main"),
		dir:         path.Clean(cmp.Or(options.Dir, "zones")),
		maxFileSize: cmp.Or(options.MaxFileSize, 32<<20),
		temporary:   options.CacheDir == "",
		now:         time.Now,
		log:         cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		merged:      memo.New[[3]plumbing.Hash, mergedText](64 << 20),
		links:       memo.New[plumbing.Hash, Link](4 << 20),
		ancestry:    memo.New[[2]plumbing.Hash, bool](1 << 20),
		fetching:    make(chan struct{}, 1),
		lanes:       newLanes(),
		pullLimits:  pullLimits,
		pullTimeout: pullTimeout,
	}
	r.pullLimits.Object = max(r.pullLimits.Object, r.maxFileSize)
	switch {
	case plumbing.NewBranchReferenceName(r.branch).Validate() != nil:
		return nil, fmt.Errorf("%q is not a valid branch name", r.branch)
	case !fs.ValidPath(r.dir):
		return nil, fmt.Errorf("the directory %q must be relative to the repository's root, and inside it", options.Dir)
	case r.maxFileSize < 0:
		return nil, errors.New("the file size limit is negative")
	}
	r.codeOwnersPaths = codeOwnersPaths
	if len(options.CodeOwnersPaths) > 0 {
		r.codeOwnersPaths = slices.Clone(options.CodeOwnersPaths)
	}
	for _, name := range r.codeOwnersPaths {
		if !IsCodeOwners(name) {
			return nil, fmt.Errorf("no forge looks for CODEOWNERS at %q", name)
		}
	}
	var err error
	r.remote, err = remote.New(options.URL, remote.Credentials{
		Username: cmp.Or(options.Username, "x-access-token"), Token: options.Token,
		SSHKey: options.SSHKey, KnownHosts: options.KnownHosts,
	})
	if err != nil {
		return nil, err
	}
	if r.temporary {
		r.cacheDir, err = os.MkdirTemp("", "zonegate-git-")
	} else {
		// We delete only inside a folder of our own, whatever else CacheDir contains.
		id := sha256.Sum256([]byte(r.remote.String() + "\n" + r.branch))
		r.cacheDir, err = filepath.Abs(filepath.Join(options.CacheDir, fmt.Sprintf("git-%x", id[:8])))
	}
	if err == nil {
		r.store, err = store.Open(r.cacheDir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the Git cache: %w", err)
	}
	r.tip.Store(new(r.savedTip()))
	r.open, r.close = context.WithCancel(context.Background())
	return r, nil
}

// Close ends any fetch, and releases the cache.
func (r *Repo) Close() error {
	r.close()
	r.busy.Lock()
	defer r.busy.Unlock()
	r.stopTidying()
	err := r.store.Close()
	if r.temporary {
		err = errors.Join(err, os.RemoveAll(r.cacheDir))
	}
	return err
}

// commit reads a commit that a caller named. If no fetch has brought it, the error wraps ErrNotFetched.
func (r *Repo) commit(hash Hash) (*store.Commit, error) {
	if !r.has(hash) {
		return nil, fmt.Errorf("commit %.40q: %w", hash, ErrNotFetched)
	}
	return r.store.Commit(plumbing.NewHash(string(hash)))
}

// keep stops a commit from being dropped while it is read. An object that went missing meanwhile would
// be taken for damage to the cache.
func (r *Repo) keep(hash Hash) (release func()) {
	return r.store.Keep(plumbing.NewHash(string(hash)))
}

func (r *Repo) has(hash Hash) bool {
	return plumbing.IsHash(string(hash)) && r.store.Has(plumbing.NewHash(string(hash)))
}
