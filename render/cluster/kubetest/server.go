// Package kubetest runs a real etcd and kube-apiserver on loopback. It needs those two and kubectl on PATH.
// No controllers run: there are no default service accounts, and a deleted namespace never goes away.
package kubetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// errNotInstalled is returned by Launch when a program is not on PATH.
var errNotInstalled = errors.New("needs etcd, kube-apiserver and kubectl on PATH")

// Server is a running control plane, with RBAC. Tests use it through Start.
type Server struct {
	// Config and the file at Kubeconfig both reach it as an administrator.
	Config     *rest.Config
	Kubeconfig string

	dir       string
	etcdURL   string
	port      int
	etcd, api *process
}

// Launch starts a Server and waits until it is ready, which takes seconds. The caller must Close it.
func Launch(ctx context.Context) (*Server, error) {
	for _, program := range []string{"etcd", "kube-apiserver", "kubectl"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%w: %s is missing", errNotInstalled, program)
		}
	}
	dir, err := os.MkdirTemp("", "kubetest-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir}
	if err := s.launch(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) launch(ctx context.Context) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	s.port, s.etcdURL = ports[0], loopbackURL("http", ports[1])
	peerURL := loopbackURL("http", ports[2])
	if err := s.writeCredentials(); err != nil {
		return err
	}
	s.etcd, err = startProcess(s.path("etcd.log"), "etcd", "--data-dir="+s.path("etcd"),
		"--listen-client-urls="+s.etcdURL, "--advertise-client-urls="+s.etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	if err := s.etcd.await(ctx, answers(http.DefaultClient, s.etcdURL+"/health")); err != nil {
		return err
	}
	return s.restartAPI(ctx)
}

func (s *Server) writeCredentials() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		"tls.crt": certificate, "tls.key": key, "sa.key": signingKey,
		"tokens.csv": []byte(token + ",admin,1,system:masters\n"),
	} {
		if err := os.WriteFile(s.path(name), content, 0o600); err != nil {
			return err
		}
	}
	s.Config = &rest.Config{
		Host: loopbackURL("https", s.port), BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
	}
	s.Kubeconfig, err = s.writeKubeconfig(token)
	return err
}

func (s *Server) writeKubeconfig(token string) (string, error) {
	path := s.path("kubeconfig-" + rand.Text())
	return path, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: s.Config.Host, CertificateAuthorityData: s.Config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path)
}

func (s *Server) stopAPI() {
	s.api.kill()
	s.api = nil
}

func (s *Server) restartAPI(ctx context.Context) error {
	s.stopAPI()
	client, err := rest.HTTPClientFor(s.Config)
	if err != nil {
		return err
	}
	api, err := startProcess(s.path("kube-apiserver.log"), "kube-apiserver", "--etcd-servers="+s.etcdURL,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+strconv.Itoa(s.port),
		"--tls-cert-file="+s.path("tls.crt"), "--tls-private-key-file="+s.path("tls.key"),
		"--token-auth-file="+s.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer="+s.Config.Host, "--service-account-key-file="+s.path("sa.key"),
		"--service-account-signing-key-file="+s.path("sa.key"),
		"--service-cluster-ip-range=10.96.0.0/16", "--endpoint-reconciler-type=none")
	if err != nil {
		return err
	}
	if err := api.await(ctx, answers(client, s.Config.Host+"/readyz")); err != nil {
		return err
	}
	s.api = api
	return nil
}

// Close ends both processes and removes their files.
func (s *Server) Close() {
	s.stopAPI()
	s.etcd.kill()
	_ = os.RemoveAll(s.dir) // a temporary folder
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func loopbackURL(scheme string, port int) string {
	return scheme + "://127.0.0.1:" + strconv.Itoa(port)
}

func answers(client *http.Client, url string) func(context.Context) bool {
	return func(ctx context.Context) bool {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return false
		}
		response, err := client.Do(request)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
}
