// Package remote lists a repository's refs and downloads packs, over HTTP, SSH or the file system.
//
// It uses go-git's transports directly: its Remote type picks them from a global map, runs a git
// binary for local paths, and needs the store to itself for as long as the server takes.
package remote

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// Credentials are all optional. The functions are called for each connection.
type Credentials struct {
	Username   string
	Token      func(context.Context) (string, error)
	SSHKey     func(context.Context) (string, error)
	KnownHosts string
}

// Remote is a repository elsewhere.
type Remote struct {
	endpoint       transport.Endpoint // without user and password
	user, password string
	credentials    Credentials
	// StallTimeout is how long a connection may go without progress. It must not change while one is open.
	StallTimeout time.Duration
}

type session interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	io.Closer
}

// New checks the URL. Its errors do not quote it, since it may contain a password.
func New(url string, credentials Credentials) (*Remote, error) {
	endpoint, err := transport.NewEndpoint(url)
	if url == "" || err != nil {
		return nil, errors.New("the Git URL is not valid: use https://HOST/PATH, USER@HOST:PATH or a local path")
	}
	switch endpoint.Protocol {
	case "http", "https":
		if endpoint.Host == "" || strings.ContainsAny(endpoint.Path, "@?#") {
			return nil, errors.New("the Git URL needs a host, and a path without @, ? or #")
		}
		endpoint.Path = strings.TrimRight(endpoint.Path, "/")
	case "ssh", "file":
	default:
		return nil, errors.New("the Git URL must be https, http, ssh, file or a local path")
	}
	r := &Remote{endpoint: *endpoint, user: endpoint.User, password: endpoint.Password, credentials: credentials, StallTimeout: time.Minute}
	r.endpoint.User, r.endpoint.Password = "", ""
	return r, nil
}

// String is the URL without credentials.
func (r *Remote) String() string { return r.endpoint.String() }

// Conn is a connection that is good for one download.
type Conn struct {
	session    session
	advertised *packp.AdvRefs
	watch      *watchdog
}

// Connect lists the refs and calls use. It ends with ctx, or when it makes no progress for StallTimeout. Its error
// contains no credential, and wraps the error of ctx, ErrStalled, a pack.LimitError or one of causeOf's if that is the cause.
func (r *Remote) Connect(ctx context.Context, use func(*Conn) error) (err error) {
	watch, stop := newWatchdog(ctx, r.StallTimeout)
	defer stop()
	secrets := []string{r.password}
	defer func() {
		if p := recover(); p != nil { // go-git parses what the server sends
			err = fmt.Errorf("unreadable answer: %v", p)
		}
		limit, overLimit := errors.AsType[pack.LimitError](err)
		switch {
		case err != nil && ctx.Err() != nil:
			err = fmt.Errorf("fetch %s: %w", r, ctx.Err())
		case overLimit:
			err = fmt.Errorf("fetch %s: %w", r, limit)
		case err != nil && errors.Is(context.Cause(watch.ctx), ErrStalled):
			err = fmt.Errorf("fetch %s: %w for %s", r, ErrStalled, r.StallTimeout)
		case err != nil:
			err = fmt.Errorf("fetch %s: %w", r, scrub(err, secrets))
		}
	}()
	var s session
	switch r.endpoint.Protocol {
	case "file":
		s, err = openLocal(r.endpoint.Path, watch)
	case "ssh":
		s, err = r.dialSSH(watch)
	default:
		s, secrets, err = r.openHTTP(watch)
	}
	if err != nil {
		return err
	}
	defer s.Close()
	advertised, err := s.AdvertisedReferencesContext(watch.ctx)
	if err != nil {
		return err
	}
	if len(advertised.Shallows) > 0 {
		return errShallow
	}
	return use(&Conn{session: s, advertised: advertised, watch: watch})
}

var errShallow = errors.New("the repository is a shallow clone, and its whole history is needed")

func (r *Remote) openHTTP(watch *watchdog) (s session, secrets []string, err error) {
	user, password := r.user, r.password
	if r.credentials.Token != nil {
		password, err = r.credentials.Token(watch.ctx)
		if err != nil {
			return nil, nil, fmt.Errorf("get the token: %w", err)
		}
		user = r.credentials.Username
	}
	var auth transport.AuthMethod
	if password != "" || r.user != "" {
		auth = &githttp.BasicAuth{Username: user, Password: password}
		// A token may stand in the URL as the user.
		secrets = []string{base64.StdEncoding.EncodeToString([]byte(user + ":" + password)), password, r.password, r.user}
	}
	endpoint := r.endpoint // a redirect changes it
	s, err = githttp.NewClient(&http.Client{Transport: watchedTransport{watch}}).NewUploadPackSession(&endpoint, auth)
	return s, secrets, err
}

// redact also cuts the message to one short line, since it may quote a whole error page.
func redact(message string, secrets []string) string {
	const limit = 400
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "[hidden]")
		}
	}
	if len(message) > limit {
		message = message[:limit] + "…"
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(message, "")), " ")
}

// Ref returns what a full ref name points to.
func (c *Conn) Ref(name string) (plumbing.Hash, bool) {
	hash, ok := c.advertised.References[name]
	return hash, ok
}

// Request asks for a commit and its history.
type Request struct {
	Want plumbing.Hash
	// Have lists commits that need not be sent, nor anything that is reachable from them. A zero hash is passed over.
	Have   []plumbing.Hash
	Limits pack.Limits
}

// Download passes the pack to save. The steps of save's work count as progress.
func (c *Conn) Download(request Request, save func(pack.Stream) error) error {
	transport.FilterUnsupportedCapabilities(c.advertised.Capabilities)
	upload := packp.NewUploadPackRequestFromCapabilities(c.advertised.Capabilities)
	upload.Wants = []plumbing.Hash{request.Want}
	upload.Haves = slices.DeleteFunc(slices.Clone(request.Have), plumbing.Hash.IsZero)
	if local, ok := c.session.(*localSession); ok {
		local.limits = request.Limits // Its memory is ours too.
	}
	response, err := c.session.UploadPack(c.watch.ctx, upload)
	if err != nil {
		return err
	}
	defer response.Close()
	var data io.Reader = response
	switch {
	case upload.Capabilities.Supports(capability.Sideband64k):
		data = sideband.NewDemuxer(sideband.Sideband64k, response)
	case upload.Capabilities.Supports(capability.Sideband):
		data = sideband.NewDemuxer(sideband.Sideband, response)
	}
	return save(pack.Stream{Data: data, Limits: request.Limits, Step: c.watch.step})
}
