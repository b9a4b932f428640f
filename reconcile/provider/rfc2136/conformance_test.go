package rfc2136_test

import (
	"fmt"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

func TestConformance(t *testing.T) { runSuite(t, false) }

func TestConformanceWithInlineSigning(t *testing.T) { runSuite(t, true) }

func runSuite(t *testing.T, signed bool) {
	server := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{{Name: zone, Text: "odd HINFO a b\nblank TXT \"\"", Signed: signed}}, Options: alwaysIncremental})
	providertest.Run(t, providertest.Harness{
		Provider: connect(t, server), Zone: zone, MissingZone: "missing.test",
		WrongCredential: open(t, server.Addr, server.KeyName, otherSecret), WrongSecret: otherSecret,
		PutForeign: func(set record.Set) error {
			return server.Add(zone, fmt.Sprint(set.Name.FQDN(), " ", set.TTL, " ", set.Type, " ", set.ZoneText()[0]))
		},
	})
}
