package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// sshSession runs git-upload-pack on a connection of our own. go-git's cannot be cancelled during the
// handshake, so a silent server would cost a socket for each poll.
type sshSession struct {
	stdin          io.Writer
	stdout, stderr io.Reader
	hangUp         context.CancelFunc
	asked          bool
}

func (r *Remote) dialSSH(watch *watchdog) (_ session, err error) {
	ctx, hangUp := context.WithCancel(watch.ctx)
	defer func() {
		if err != nil {
			hangUp()
		}
	}()
	address := net.JoinHostPort(strings.Trim(r.endpoint.Host, "[]"), strconv.Itoa(cmp.Or(r.endpoint.Port, 22)))
	config, err := r.sshConfig(ctx, address)
	if err != nil {
		return nil, err
	}
	socket, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn, channels, requests, err := ssh.NewClientConn(socket, address, config)
	if err != nil {
		return nil, err
	}
	command, err := ssh.NewClient(conn, channels, requests).NewSession()
	if err != nil {
		return nil, err
	}
	s := &sshSession{hangUp: hangUp}
	s.stdin, err = command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	// Only Git's own output is progress. An SSH server's keep-alive messages go on while Git hangs.
	s.stdout = watchedReader{ReadCloser: io.NopCloser(stdout), watch: watch}
	s.stderr, err = command.StderrPipe()
	if err != nil {
		return nil, err
	}
	path := r.endpoint.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return s, command.Start("git-upload-pack '" + strings.ReplaceAll(path, "'", `'\''`) + "'")
}

// dial opens a connection that is closed when ctx ends.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = conn.Close() })
	}
	return conn, err
}

func (r *Remote) sshConfig(ctx context.Context, address string) (*ssh.ClientConfig, error) {
	var files []string
	if r.credentials.KnownHosts != "" {
		files = []string{r.credentials.KnownHosts}
	}
	hosts, err := gitssh.NewKnownHostsDb(files...)
	if err != nil {
		return nil, fmt.Errorf("read the known hosts %s: %w", r.credentials.KnownHosts, err)
	}
	auth, err := r.sshAuth(ctx)
	if err != nil {
		return nil, err
	}
	return &ssh.ClientConfig{
		User: cmp.Or(r.user, "git"), Auth: []ssh.AuthMethod{auth},
		HostKeyCallback: hosts.HostKeyCallback(), HostKeyAlgorithms: hosts.HostKeyAlgorithms(address),
	}, nil
}

func (r *Remote) sshAuth(ctx context.Context) (ssh.AuthMethod, error) {
	if r.credentials.SSHKey == nil {
		path := os.Getenv("SSH_AUTH_SOCK")
		if path == "" {
			return nil, errors.New("no SSH key is configured and no SSH agent is running")
		}
		conn, err := dial(ctx, "unix", path)
		if err != nil {
			return nil, fmt.Errorf("reach the SSH agent: %w", err)
		}
		return ssh.PublicKeysCallback(agent.NewClient(conn).Signers), nil
	}
	key, err := r.credentials.SSHKey(ctx)
	if err != nil {
		return nil, fmt.Errorf("get the SSH key: %w", err)
	}
	signer, err := ssh.ParsePrivateKey([]byte(key))
	if err != nil {
		return nil, errors.New("the SSH key is not a PEM private key without a passphrase")
	}
	return ssh.PublicKeys(signer), nil
}

func (s *sshSession) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	refs := packp.NewAdvRefs()
	err := refs.Decode(s.stdout)
	if errors.Is(err, packp.ErrEmptyInput) {
		reason, _ := io.ReadAll(io.LimitReader(s.stderr, 1024))
		return nil, fmt.Errorf("the server hung up: %s", reason)
	}
	return refs, err
}

func (s *sshSession) UploadPack(_ context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	s.asked = true
	var message bytes.Buffer
	err := errors.Join(
		request.UploadRequest.Encode(&message),
		request.UploadHaves.Encode(&message, false),
		pktline.NewEncoder(&message).EncodeString("done\n"))
	if err != nil {
		return nil, err
	}
	if _, err := message.WriteTo(s.stdin); err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	return response, response.Decode(io.NopCloser(s.stdout))
}

func (s *sshSession) Close() error {
	defer s.hangUp()
	if s.asked {
		return nil
	}
	// A flush packet tells the server that we want nothing, so that it exits without an error.
	return pktline.NewEncoder(s.stdin).Flush()
}
