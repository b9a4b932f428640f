package kubetest

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
)

// Cluster is a Server in the hands of one test: its methods fail the test where Server's return an error.
type Cluster struct {
	*Server
	t testing.TB
}

var shared struct {
	inMain bool
	once   sync.Once
	server *Server
	err    error
}

// Main runs a package's tests so that they share one Server, started at first use. Call it from TestMain.
// The tests should keep to namespaces of their own, and one that stops the API server must not be parallel.
func Main(m *testing.M) {
	shared.inMain = true
	defer func() {
		if shared.server != nil {
			shared.server.Close()
		}
	}()
	m.Run()
}

// Start returns the package's Server under Main, and otherwise one that ends with the test.
// Where a program is missing it skips the test, or fails it if ZONEGATE_REQUIRE_SERVERS is 1.
func Start(t testing.TB) *Cluster {
	t.Helper()
	server, err := serverFor(t)
	return newCluster(t, server, err)
}

// StartOwn is Start for a Server that always ends with the test, such as a second cluster.
func StartOwn(t testing.TB) *Cluster {
	t.Helper()
	server, err := ownServer(t)
	return newCluster(t, server, err)
}

func newCluster(t testing.TB, server *Server, err error) *Cluster {
	t.Helper()
	if errors.Is(err, errNotInstalled) && os.Getenv("ZONEGATE_REQUIRE_SERVERS") != "1" {
		t.Skip(err)
	}
	c := &Cluster{Server: server, t: t}
	c.check(err)
	if server.api == nil { // an earlier test left it stopped
		c.Restart()
	}
	return c
}

func serverFor(t testing.TB) (*Server, error) {
	if shared.inMain {
		shared.once.Do(func() { shared.server, shared.err = Launch(context.Background()) })
		return shared.server, shared.err
	}
	return ownServer(t)
}

func ownServer(t testing.TB) (*Server, error) {
	server, err := Launch(t.Context())
	if err == nil {
		t.Cleanup(server.Close)
	}
	return server, err
}

func (c *Cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Stop kills the API server, as a crash would. Its objects stay in etcd.
func (c *Cluster) Stop() { c.stopAPI() }

// Restart stops the API server if it runs, starts it on the same port, and waits until it is ready.
func (c *Cluster) Restart() {
	c.t.Helper()
	c.check(c.restartAPI(context.Background()))
}

// Kubectl is Server.Kubectl with no input.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	out, err := c.Server.Kubectl(context.Background(), "", args...)
	c.check(err)
	return out
}

// Apply is Server.Apply.
func (c *Cluster) Apply(manifests string) {
	c.t.Helper()
	c.check(c.Server.Apply(context.Background(), manifests))
}

// Delete is Server.Delete.
func (c *Cluster) Delete(ref string) {
	c.t.Helper()
	c.check(c.Server.Delete(context.Background(), ref))
}

// PatchStatus is Server.PatchStatus.
func (c *Cluster) PatchStatus(ref, patch string) {
	c.t.Helper()
	c.check(c.Server.PatchStatus(context.Background(), ref, patch))
}

// SetAddresses is Server.SetAddresses.
func (c *Cluster) SetAddresses(ref string, addresses ...string) {
	c.t.Helper()
	c.check(c.Server.SetAddresses(context.Background(), ref, addresses...))
}

// KubeconfigFor is Server.KubeconfigFor.
func (c *Cluster) KubeconfigFor(namespace, serviceAccount string) string {
	c.t.Helper()
	path, err := c.Server.KubeconfigFor(context.Background(), namespace, serviceAccount)
	c.check(err)
	return path
}
