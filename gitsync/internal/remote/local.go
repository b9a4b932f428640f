package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/revlist"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/server"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// maxDeltaSize is the size of the largest object that a local pack may have as a delta. Making one needs the object
// in memory.
const maxDeltaSize = 8 << 20

// localSession serves a repository on this machine from within the process. go-git's server lists the refs.
type localSession struct {
	transport.UploadPackSession
	objects storer.EncodedObjectStorer
	watch   *watchdog
	limits  pack.Limits
}

func openLocal(path string, watch *watchdog) (session, error) {
	repo, err := git.PlainOpenWithOptions(path, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil, err
	}
	// Without a threshold, go-git reads a whole object into memory as soon as it is looked up.
	store := filesystem.NewStorageWithOptions(repo.Storer.(*filesystem.Storage).Filesystem(),
		cache.NewObjectLRU(16*cache.MiByte), filesystem.Options{LargeObjectThreshold: 1 << 20})
	shallow, err := store.Shallow()
	if err != nil {
		return nil, err
	}
	if len(shallow) > 0 {
		return nil, errShallow
	}
	endpoint := &transport.Endpoint{Protocol: "file", Path: path}
	s, err := server.NewClient(server.MapLoader{endpoint.String(): store}).NewUploadPackSession(endpoint, nil)
	return &localSession{UploadPackSession: s, objects: store, watch: watch}, err
}

// UploadPack makes the pack as it is read. Reading ends with ctx, even if the file system does not answer.
func (s *localSession) UploadPack(ctx context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer func() {
			if p := recover(); p != nil { // go-git trusts what it finds in a repository
				writer.CloseWithError(fmt.Errorf("unreadable repository: %v", p))
			}
		}()
		writer.CloseWithError(s.send(writer, request.Wants, request.Haves))
	}()
	return packp.NewUploadPackResponseWithPackfile(request, reader), nil
}

func (s *localSession) send(w io.Writer, wants, haves []plumbing.Hash) error {
	objects := &watchedObjects{EncodedObjectStorer: s.objects, watch: s.watch, limits: s.limits}
	// The client may name commits that a force-push has removed from the repository.
	haves = slices.DeleteFunc(slices.Clone(haves), func(h plumbing.Hash) bool { return objects.HasEncodedObject(h) != nil })
	hashes, err := revlist.Objects(objects, wants, haves)
	if err := cmp.Or(objects.failure, err); err != nil {
		return err
	}
	// A pack with limits has no deltas, so that none of it is held in memory before the receiver has admitted it.
	if s.limits != (pack.Limits{}) {
		return pack.Write(w, objects, hashes, nil)
	}
	var large, small []plumbing.Hash
	for _, hash := range hashes {
		size, err := objects.EncodedObjectSize(hash)
		if err := cmp.Or(err, s.watch.step()); err != nil {
			return err
		}
		if size > maxDeltaSize {
			large = append(large, hash)
		} else {
			small = append(small, hash)
		}
	}
	return pack.Write(w, objects, large, small)
}

// watchedObjects counts each read as progress, and fails it once the fetch has ended. That stops go-git's walk of the
// history and its search for deltas, which take no context.
type watchedObjects struct {
	storer.EncodedObjectStorer
	watch  *watchdog
	limits pack.Limits
	// failure is the first error of a look-up. go-git's walk takes one for the end of a folder.
	failure error
}

func (o *watchedObjects) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	object, err := o.EncodedObjectStorer.EncodedObject(kind, hash)
	if err == nil {
		err = cmp.Or(o.watch.step(), o.limits.CheckObject(object.Size()))
	}
	if err != nil {
		o.failure = cmp.Or(o.failure, err)
		return nil, err
	}
	return watchedObject{EncodedObject: object, watch: o.watch}, nil
}

type watchedObject struct {
	plumbing.EncodedObject
	watch *watchdog
}

func (o watchedObject) Reader() (io.ReadCloser, error) {
	if err := o.watch.step(); err != nil {
		return nil, err
	}
	return o.EncodedObject.Reader()
}
