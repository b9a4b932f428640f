// Package giteatest runs a real Gitea on the loopback interface, with one private repository, for tests.
package giteatest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const (
	timeout = 2 * time.Minute

	// The accounts: the repository's owner, the token's, and one that may only read.
	owner, bot, reader = "acme", "bot", "reader"
)

const settings = `RUN_MODE = prod
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = %[3]d
[webhook]
ALLOWED_HOST_LIST = loopback
[oauth2]
ENABLED = false
JWT_SIGNING_ALGORITHM = HS256
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
`

// Server is a running Gitea. Its methods end the test when they fail, so only the test's own
// goroutine may call them.
type Server struct {
	// APIURL ends in /api/v1. CloneURL takes Token as the password, with any user name.
	APIURL, CloneURL string
	// Repository is owner/name. Its branch, main, starts with a README.md.
	Repository string
	// Token is a bot's, with the least that a forge needs.
	Token string

	t        testing.TB
	password string
	branches int
	forked   bool
	// stop is a pointer so that a Server stays comparable.
	stop      *func()
	organised bool
}

// Start serves a repository until the test ends. Without Gitea it skips the test, or fails it if
// ZONEGATE_REQUIRE_SERVERS is 1.
func Start(t testing.TB) *Server {
	t.Helper()
	return StartPaged(t, 50)
}

// StartPaged is Start with a bound on the items in a page of a list.
func StartPaged(t testing.TB, pageSize int) *Server {
	t.Helper()
	program, err := exec.LookPath("gitea")
	if err != nil && os.Getenv("ZONEGATE_REQUIRE_SERVERS") == "1" {
		t.Fatal("gitea is not installed, and ZONEGATE_REQUIRE_SERVERS=1")
	}
	if err != nil {
		t.Skip("gitea is not installed")
	}
	s := &Server{t: t, Repository: owner + "/dns", password: rand.Text()}
	s.launch(program, pageSize)
	s.call(owner, http.MethodPost, "/user/repos", object{"name": "dns", "private": true, "auto_init": true, "readme": "Default", "default_branch": "main"}, nil)
	s.call(owner, http.MethodPatch, s.path(""), object{"has_pull_requests": true, "allow_fast_forward_only_merge": true}, nil)
	for name, permission := range map[string]string{bot: "write", reader: "read"} {
		s.call(owner, http.MethodPost, "/admin/users", object{
			"username": name, "email": name + "@example.test", "password": s.password, "must_change_password": false,
		}, nil)
		s.call(owner, http.MethodPut, s.path("/collaborators/%s", name), object{"permission": permission}, nil)
	}
	var token struct{ SHA1 string }
	s.call(bot, http.MethodPost, "/users/"+bot+"/tokens", object{"name": "zonegate", "scopes": []string{"write:repository", "write:issue", "read:user"}}, &token)
	s.Token = token.SHA1
	return s
}

// Credential returns Token; the method value serves as an option.
func (s *Server) Credential(context.Context) (string, error) { return s.Token, nil }

// Stop ends the server for good, as in an outage.
func (s *Server) Stop() { (*s.stop)() }

func (s *Server) launch(program string, pageSize int) {
	s.t.Helper()
	dir, err := os.MkdirTemp("", "giteatest") // another user could not enter t.TempDir
	s.check(err)
	s.t.Cleanup(func() { _ = os.RemoveAll(dir) }) // a last git process may still be writing
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	s.check(err)
	defer listener.Close()
	root := "http://" + listener.Addr().String()
	s.APIURL, s.CloneURL = root+"/api/v1", root+"/"+s.Repository+".git"
	config := filepath.Join(dir, "app.ini")
	s.check(os.WriteFile(config, fmt.Appendf(nil, settings, dir, listener.Addr().(*net.TCPAddr).Port, pageSize), 0o600))
	program, err = filepath.EvalSymlinks(program)
	s.check(err)
	program, err = handOver(dir, program)
	s.check(err)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"-c", config}, args...)...)
		cmd.Dir, cmd.SysProcAttr = dir, processAttributes()
		cmd.Env = []string{"HOME=" + dir, "USER=giteatest", "PATH=" + os.Getenv("PATH")}
		return cmd
	}
	for _, args := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--username", owner, "--password", s.password, "--email", owner + "@example.test", "--admin", "--must-change-password=false"},
	} {
		if output, err := command(args...).CombinedOutput(); err != nil {
			s.t.Fatalf("gitea %s: %v\n%s", args[0], err, output)
		}
	}
	log, err := os.Create(filepath.Join(dir, "web.log"))
	s.check(err)
	defer log.Close()
	web := command("web")
	web.Stdout, web.Stderr = log, log
	s.check(listener.Close()) // kept open until now, so that no one else took the port
	s.check(web.Start())
	exited := make(chan struct{})
	go func() {
		_ = web.Wait() // the log says why
		close(exited)
	}()
	stop := func() {
		_ = web.Process.Kill() // it may have exited already
		<-exited
	}
	s.stop = &stop
	s.t.Cleanup(stop)
	for deadline := time.After(timeout); ; {
		if _, err := s.try(owner, http.MethodGet, "/user", nil, nil); err == nil {
			return
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		text, _ := os.ReadFile(log.Name()) // no file, no log
		s.t.Fatalf("Gitea did not start; its log:\n%s", text)
	}
}

type object = map[string]any

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("giteatest: %v", err)
	}
}

func (s *Server) path(format string, args ...any) string {
	return "/repos/" + s.Repository + fmt.Sprintf(format, args...)
}

func (s *Server) call(user, method, path string, body, into any) {
	s.t.Helper()
	_, err := s.try(user, method, path, body, into)
	s.check(err)
}

func (s *Server) try(user, method, path string, body, into any) (status int, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return 0, err
	}
	req, err := http.NewRequest(method, s.APIURL+path, bytes.NewReader(encoded))
	if err != nil {
		return 0, err
	}
	req.SetBasicAuth(user, s.password)
	req.Header.Set("Content-Type", "application/json")
	resp, err := (&http.Client{Timeout: timeout}).Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
	case resp.StatusCode/100 != 2:
		err = fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, answer)
	case into != nil:
		err = json.Unmarshal(answer, into)
	}
	return resp.StatusCode, err
}
