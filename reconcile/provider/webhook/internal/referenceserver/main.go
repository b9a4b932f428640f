// Command referenceserver serves one of external-dns's own providers through its own webhook server, for the tests
// of package webhook. It is a module of its own, so that Zonegate does not depend on external-dns.
package main

import (
	"context"
	"flag"
	"log"
	"strings"
	"time"

	"sigs.k8s.io/external-dns/endpoint"
	"sigs.k8s.io/external-dns/pkg/apis/externaldns"
	"sigs.k8s.io/external-dns/provider/inmemory"
	"sigs.k8s.io/external-dns/provider/rfc2136"
	"sigs.k8s.io/external-dns/provider/webhook/api"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8888", "the address to serve on")
	zoneList := flag.String("zones", "", "the zones, separated by commas")
	bindPort := flag.Int("bind-port", 0, "the port of a name server on 127.0.0.1; without it, records are kept in memory")
	keyName := flag.String("key-name", "", "the name of that server's TSIG key")
	keySecret := flag.String("key-secret", "", "the key's secret")
	keyAlgorithm := flag.String("key-algorithm", "hmac-sha256", "the key's algorithm")
	flag.Parse()

	zones := strings.Split(*zoneList, ",")
	config := &externaldns.Config{
		InMemoryZones:          zones,
		RFC2136Host:            []string{"127.0.0.1"},
		RFC2136Port:            *bindPort,
		RFC2136Zone:            zones,
		RFC2136TSIGKeyName:     *keyName,
		RFC2136TSIGSecret:      *keySecret,
		RFC2136TSIGSecretAlg:   *keyAlgorithm,
		RFC2136TAXFR:           true,
		RFC2136BatchChangeSize: 50,
	}
	newProvider := inmemory.New
	if *bindPort != 0 {
		newProvider = rfc2136.New
	}
	served, err := newProvider(context.Background(), config, endpoint.NewDomainFilter(zones))
	if err != nil {
		log.Fatal(err)
	}
	api.StartHTTPApi(served, nil, time.Minute, time.Minute, *listen)
}
