package route53_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonegate/zonegate/reconcile/provider/internal/testserver"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/reconcile/provider/route53"
)

// startMoto runs moto, an implementation of the API that shares nothing with ours, and returns its address.
func startMoto(t *testing.T) *url.URL {
	// numberBatches suits this version, which .ci/install links under that name. With another, sound writes can be refused.
	program := testserver.Tool(t, "moto_server-5.1.22")
	base := &url.URL{Scheme: "http"}
	testserver.Keep(t, func() (*testserver.Process, error) {
		addr, err := testserver.FreeAddr()
		if err != nil {
			return nil, err
		}
		base.Host = addr.String()
		listening := func() bool {
			conn, err := net.Dial("tcp", addr.String())
			return err == nil && conn.Close() == nil
		}
		return testserver.Start(filepath.Join(t.TempDir(), "log"), listening, program, "-H", addr.Addr().String(), "-p", strconv.Itoa(int(addr.Port())))
	})
	return base
}

// numberBatches returns the URL of a proxy that works round a fault of moto's. It refuses a CREATE that equals any
// earlier one, also if that set has since been deleted. An element that it otherwise ignores makes each batch's differ.
func numberBatches(t *testing.T, moto *url.URL) string {
	var count atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(moto)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		body = bytes.ReplaceAll(body, []byte("<Change>"), fmt.Appendf(nil, "<Change><Batch>%d</Batch>", count.Add(1)))
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// moto checks no signature, so the case with a wrong credential is left to the stand-in.
func TestConformanceWithMoto(t *testing.T) {
	isolate(t)
	endpoint := numberBatches(t, startMoto(t))
	client := sdk.New(sdk.Options{BaseEndpoint: &endpoint, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("AKIDMOTO", "s3cret", "")})
	_, err := client.CreateHostedZone(t.Context(), &sdk.CreateHostedZoneInput{
		Name: aws.String(zone), CallerReference: aws.String("test"),
		HostedZoneConfig: &types.HostedZoneConfig{Comment: aws.String("moto fails without one")},
	})
	must(t, err)
	p, err := route53.New(route53.Options{URL: endpoint, AccessKeyID: fixed("AKIDMOTO"), SecretAccessKey: fixed("s3cret"), RequestsPerMinute: 6_000_000})
	must(t, err)
	providertest.Run(t, providertest.Harness{Provider: p, Zone: zone, AliasTargets: [2]string{alb, nlb}, MissingZone: "example.biz"})
}
