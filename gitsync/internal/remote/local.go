package remote

import (
	"context"
	"slices"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/server"
)

// localSession serves a repository on this machine from within the process.
type localSession struct {
	transport.UploadPackSession
	store storer.Storer
}

func openLocal(ctx context.Context, path string) (session, error) {
	repo, err := git.PlainOpenWithOptions(path, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil, err
	}
	shallow, err := repo.Storer.Shallow()
	if err != nil {
		return nil, err
	}
	if len(shallow) > 0 {
		return nil, errShallow
	}
	endpoint := &transport.Endpoint{Protocol: "file", Path: path}
	loader := server.MapLoader{endpoint.String(): cancellable{repo.Storer, ctx}}
	s, err := server.NewClient(loader).NewUploadPackSession(endpoint, nil)
	return localSession{s, repo.Storer}, err
}

// UploadPack sends a pack. The client may name commits that a force-push has removed from the repository. They are
// dropped from the request, because go-git's server fails on them.
func (s localSession) UploadPack(ctx context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	request.Haves = slices.DeleteFunc(slices.Clone(request.Haves), func(h plumbing.Hash) bool {
		return s.store.HasEncodedObject(h) != nil
	})
	return s.UploadPackSession.UploadPack(ctx, request)
}

// cancellable makes reads fail once ctx has ended. That stops the server's walk of the history, which takes no
// context.
type cancellable struct {
	storer.Storer
	ctx context.Context
}

func (c cancellable) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return c.Storer.EncodedObject(kind, hash)
}
