package route53_test

import (
	"net"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonegate/zonegate/reconcile/provider/internal/testserver"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/reconcile/provider/route53"
)

// startMoto runs moto, an implementation of the API that shares nothing with ours, and returns its URL.
func startMoto(t *testing.T) string {
	program := testserver.Tool(t, "moto_server")
	var url string
	testserver.Keep(t, func() (*testserver.Process, error) {
		addr, err := testserver.FreeAddr()
		if err != nil {
			return nil, err
		}
		url = "http://" + addr.String()
		listening := func() bool {
			conn, err := net.Dial("tcp", addr.String())
			return err == nil && conn.Close() == nil
		}
		return testserver.Start(filepath.Join(t.TempDir(), "log"), listening, program, "-H", addr.Addr().String(), "-p", strconv.Itoa(int(addr.Port())))
	})
	return url
}

// moto checks no signature, so the case with a wrong credential is left to the stand-in.
func TestConformanceWithMoto(t *testing.T) {
	isolate(t)
	url := startMoto(t)
	client := sdk.New(sdk.Options{BaseEndpoint: &url, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("id", "secret", "")})
	_, err := client.CreateHostedZone(t.Context(), &sdk.CreateHostedZoneInput{
		Name: aws.String(zone), CallerReference: aws.String("test"),
		HostedZoneConfig: &types.HostedZoneConfig{Comment: aws.String("moto fails without one")},
	})
	must(t, err)
	p, err := route53.New(route53.Options{URL: url, AccessKeyID: fixed("id"), SecretAccessKey: fixed("secret"), RequestsPerMinute: 6_000_000})
	must(t, err)
	providertest.Run(t, providertest.Harness{Provider: p, Zone: zone, AliasTargets: [2]string{alb, bucket}, MissingZone: "example.biz"})
}
