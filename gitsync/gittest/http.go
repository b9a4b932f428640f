package gittest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/server"
)

// Handler serves fetches by go-git over Git's smart HTTP protocol, under any path. It asks for no
// credentials and takes no pushes.
func (r *Repo) Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		const service = transport.UploadPackServiceName
		var answer bytes.Buffer
		var err error
		switch {
		case req.Method == http.MethodGet && strings.HasSuffix(req.URL.Path, "/info/refs") && req.FormValue("service") == service:
			w.Header().Set("Content-Type", "application/x-"+service+"-advertisement")
			err = r.advertise(req.Context(), &answer)
		case req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/"+service):
			w.Header().Set("Content-Type", "application/x-"+service+"-result")
			err = r.upload(req.Context(), req.Body, &answer)
		default:
			http.NotFound(w, req)
			return
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_, _ = answer.WriteTo(w) // fails only if the client has gone
	})
}

func (r *Repo) session() (transport.UploadPackSession, error) {
	endpoint := &transport.Endpoint{}
	return server.NewServer(server.MapLoader{endpoint.String(): r.store}).NewUploadPackSession(endpoint, nil)
}

func (r *Repo) advertise(ctx context.Context, w io.Writer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	session, err := r.session()
	if err != nil {
		return err
	}
	refs, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return err
	}
	refs.Prefix = [][]byte{[]byte("# service=" + transport.UploadPackServiceName), pktline.Flush}
	return refs.Encode(w)
}

func (r *Repo) upload(ctx context.Context, body io.Reader, w io.Writer) error {
	request := packp.NewUploadPackRequest()
	if err := request.Decode(body); err != nil {
		return err
	}
	rest, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for lines := pktline.NewScanner(bytes.NewReader(rest)); lines.Scan(); {
		text, ok := strings.CutPrefix(strings.TrimSpace(string(lines.Bytes())), "have ")
		if hash := plumbing.NewHash(text); ok && r.store.HasEncodedObject(hash) == nil {
			request.Haves = append(request.Haves, hash)
		}
	}
	session, err := r.session()
	if err != nil {
		return err
	}
	// The pack is written by a goroutine that must be done before we unlock.
	response, err := session.UploadPack(context.WithoutCancel(ctx), request)
	if err != nil {
		return err
	}
	return response.Encode(w)
}
