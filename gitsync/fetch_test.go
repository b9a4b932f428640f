package gitsync_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

func secret(s string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return s, nil }
}

// serveHTTP repeats a wrong password in its refusal, as a careless proxy might.
func serveHTTP(t testing.TB, handler http.Handler) gitsync.Options {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "x-access-token" || password != "right" {
			http.Error(w, "refused "+user+" "+password, http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return gitsync.Options{URL: server.URL + "/", Token: secret("right")}
}

// httpBackend serves a repository with the real git.
func httpBackend(t testing.TB, dir string) http.Handler {
	realGit(t)
	return &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
}

func listen(t *testing.T) net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func newKey(seed byte) (ssh.Signer, string) {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	return must(ssh.NewSignerFromKey(key)), string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, ""))))
}

func sshOptions(t *testing.T, address net.Addr, hostSeed byte) gitsync.Options {
	host, _ := newKey(hostSeed)
	_, key := newKey(2)
	path := filepath.Join(t.TempDir(), "known_hosts")
	check(os.WriteFile(path, []byte(knownhosts.Line([]string{address.String()}, host.PublicKey())+"\n"), 0o600))
	return gitsync.Options{URL: fmt.Sprintf("ssh://git@%s/dns.git", address), SSHKey: secret(key), KnownHosts: path}
}

// serveSSH puts the real git upload-pack behind an SSH server with host key 1, for user key 2.
func serveSSH(t *testing.T, dir string) net.Addr {
	return serveSSHThrough(t, dir, func(w io.Writer) io.Writer { return w })
}

func serveSSHThrough(t *testing.T, dir string, line func(io.Writer) io.Writer) net.Addr {
	host, _ := newKey(1)
	user, _ := newKey(2)
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	config.AddHostKey(host)
	serve := func(conn net.Conn) {
		defer conn.Close()
		_, channels, global, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(global)
		for offer := range channels {
			channel, requests, err := offer.Accept()
			if err != nil {
				return
			}
			request := <-requests
			_ = request.Reply(bytes.HasSuffix(request.Payload, []byte("git-upload-pack '/dns.git'")), nil)
			cmd := exec.Command("git", "upload-pack", dir)
			stdin := must(cmd.StdinPipe())
			go func() { _, _ = io.Copy(stdin, channel); _ = stdin.Close() }()
			cmd.Stdout = line(channel)
			_ = cmd.Run()
			_ = channel.Close()
		}
	}
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr()
}

func TestTransports(t *testing.T) {
	for name, serve := range map[string]func(*testing.T, *gittest.Repo) gitsync.Options{
		"local": func(_ *testing.T, o *gittest.Repo) gitsync.Options { return gitsync.Options{URL: o.Path()} },
		"http":  func(t *testing.T, o *gittest.Repo) gitsync.Options { return serveHTTP(t, o.Handler()) },
		"git http-backend": func(t *testing.T, o *gittest.Repo) gitsync.Options {
			return serveHTTP(t, httpBackend(t, o.Path()))
		},
		"ssh": func(t *testing.T, o *gittest.Repo) gitsync.Options {
			realGit(t)
			return sshOptions(t, serveSSH(t, o.Path()), 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			origin, start := newOrigin(t)
			options := serve(t, origin)
			options.CacheDir = t.TempDir()
			repo := open(t, options)
			equal(t, must(repo.Fetch(t.Context())), start)
			equal(t, must(repo.Fetch(t.Context())), start)
			equal(t, len(packs(options.CacheDir)), 1)

			for i := range 3 {
				ref := fmt.Sprintf("refs/pull/%d/head", i)
				head := must(origin.Commit(ref, "main", "Edit", files{"zones/a.yaml": ref}))
				tip := must(origin.Commit("main", "", "Edit", files{"zones/b/x.YML": ref}))
				equal(t, must(repo.Fetch(t.Context())), tip)
				ghost := gitsync.Hash(strings.Repeat("1", 40))
				check(repo.FetchRefs(t.Context(), []gitsync.Ref{{Name: "refs/pull/9/head", Commit: ghost}, {Name: ref, Commit: head}}))
				merge := must(repo.Merge(tip, head))
				equal(t, contents(merge.Snapshot), files{"zones/a.yaml": ref, "zones/b/x.YML": ref})
				equal(t, merge.Touched, []string{"zones/a.yaml"})
				_, err := repo.Merge(tip, ghost)
				equal(t, errors.Is(err, gitsync.ErrNotFetched), true)
			}

			forced := must(origin.Commit("other", "", "Start again", files{"zones/c.yaml": "c"}))
			check(origin.SetRef("main", forced))
			equal(t, contents(must(repo.Snapshot(must(repo.Fetch(t.Context()))))), files{"zones/c.yaml": "c"})
		})
	}
}

func TestRefusalsHoldNoCredential(t *testing.T) {
	origin, _ := newOrigin(t)
	url := serveHTTP(t, origin.Handler()).URL
	address := serveSSH(t, origin.Path())
	badKey := sshOptions(t, address, 1)
	badKey.SSHKey = secret("hunter2")
	for _, c := range []struct {
		options gitsync.Options
		want    string
	}{
		{gitsync.Options{URL: url, Token: secret("hunter2")}, "authentication required"},
		{gitsync.Options{URL: strings.Replace(url, "//", "//me:hunter2@", 1)}, "refused"},
		{gitsync.Options{URL: strings.Replace(url, "//", "//hunter2@", 1)}, "refused"},
		{gitsync.Options{URL: strings.Replace(url, "//", "//me:hunter2/@", 1)}, "not valid"},
		{gitsync.Options{URL: url + "?token=hunter2"}, "without @, ?"},
		{gitsync.Options{URL: origin.Path(), Branch: "absent"}, "no branch"},
		{sshOptions(t, address, 3), "key mismatch"},
		{badKey, "not a PEM"},
	} {
		repo, err := gitsync.Open(c.options)
		if err == nil {
			_, err = repo.Fetch(t.Context())
			check(repo.Close())
		}
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestHungFetchEndsWithItsContext(t *testing.T) {
	listener := listen(t)
	for _, options := range []gitsync.Options{{URL: "http://" + listener.Addr().String()}, sshOptions(t, listener.Addr(), 1)} {
		repo := open(t, options)
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error)
		go func() {
			_, err := repo.Fetch(ctx)
			result <- err
		}()
		conn := must(listener.Accept())
		// Cancelled before it has sent anything, net/http would keep the connection for the next fetch.
		must(conn.Read(make([]byte, 1)))
		_, err := repo.Snapshot(gitsync.Hash(strings.Repeat("1", 40))) // must not wait for the fetch
		equal(t, errors.Is(err, gitsync.ErrNotFetched), true)
		cancel()
		equal(t, errors.Is(<-result, context.Canceled), true)
		_, _ = io.Copy(io.Discard, conn) // returns once the client has hung up
		check(conn.Close())
	}
}
