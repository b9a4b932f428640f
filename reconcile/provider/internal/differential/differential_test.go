package differential

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/powerdns"
	"github.com/zonegate/zonegate/reconcile/provider/powerdns/pdnstest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/reconcile/provider/zonefile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

var (
	valueCount = flag.Int("values", 2300, "how many values to generate")
	seed       = flag.Uint64("seed", 1, "the seed of the values")
)

const (
	// batchSize is the number of values in one zone.
	batchSize = 1000
	// leastServed is the percentage of each type's values that each provider must serve, so that refusing all does not pass.
	leastServed = 15
)

// sample is one generated value, with a name of its own.
type sample struct {
	record.Key
	declared, zoneText string
}

func (s sample) String() string { return fmt.Sprintf("%s %.400s", s.Type, s.declared) }

// subject is a provider under test.
type subject struct {
	name     string
	provider provider.Provider
	// serves returns a zone's records as a resolver would get them.
	serves func(zone record.Name) wireZone
	served map[record.Type]int
}

func TestValuesAreRefusedOrServedExactly(t *testing.T) {
	var names []record.Name
	for i := 0; i < *valueCount; i += batchSize {
		names = append(names, record.Name(fmt.Sprintf("z%d.test", len(names))))
	}
	subjects := startSubjects(t, names)
	types := provider.TypesExcept(record.ALIAS) // which has no wire form
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	generated, parsed := map[record.Type]int{}, map[record.Type]int{}
	for batch, zone := range names {
		var samples []sample
		for i := batch * batchSize; i < min((batch+1)*batchSize, *valueCount); i++ {
			s := sample{Key: record.Key{Name: record.Name(fmt.Sprintf("v%d.%s", i, zone)), Type: types[i%len(types)]}}
			s.declared, s.zoneText = g.value(s.Type)
			generated[s.Type]++
			if _, err := record.ParseValue(s.Type, s.declared, zone); err == nil {
				parsed[s.Type]++
				samples = append(samples, s)
			}
		}
		samples, want := readAsBIND(t, zone, samples)
		declared := declare(t, zone, samples)
		for _, subject := range subjects {
			subject.check(t, declared, samples, want)
		}
	}
	for _, typ := range types {
		line := fmt.Sprintf("%-10s generated %5d, parsed %5d", typ, generated[typ], parsed[typ])
		for _, subject := range subjects {
			line += fmt.Sprintf(", %s %5d", subject.name, subject.served[typ])
			if subject.served[typ]*100 < generated[typ]*leastServed {
				t.Errorf("%s serves only %d of %d %s values", subject.name, subject.served[typ], generated[typ], typ)
			}
		}
		t.Log(line)
	}
}

func startSubjects(t *testing.T, names []record.Name) []subject {
	// Whether a target must be a host name with an address is a setting of the server, and no matter of the value's form.
	config := bindtest.Config{Lax: true}
	for _, name := range names {
		config.Zones = append(config.Zones, bindtest.Zone{Name: name, Open: true})
	}
	bind, pdns, dir := bindtest.StartWith(t, config), pdnstest.Start(t, names...), t.TempDir()
	updates, err := rfc2136.New(rfc2136.Options{Server: bind.Addr})
	if err != nil {
		t.Fatal(err)
	}
	api, err := powerdns.New(powerdns.Options{URL: pdns.URL, Token: func(context.Context) (string, error) { return pdns.Token, nil }})
	if err != nil {
		t.Fatal(err)
	}
	load := func(zone record.Name) wireZone {
		read, complaints := compile(t, zone, filepath.Join(dir, string(zone)+".zone"))
		if complaints != "" {
			t.Fatalf("the file of %s does not load: %s", zone, complaints)
		}
		return read
	}
	return []subject{
		{name: "rfc2136", provider: updates, serves: func(zone record.Name) wireZone { return transfer(t, bind.Addr, zone) }, served: map[record.Type]int{}},
		{name: "powerdns", provider: api, serves: func(zone record.Name) wireZone { return transfer(t, pdns.Addr, zone) }, served: map[record.Type]int{}},
		{name: "zonefile", provider: zonefile.New(dir), serves: load, served: map[record.Type]int{}},
	}
}

// BIND 9.18 knows the parameter ohttp only by its number.
var ohttpByNumber = strings.NewReplacer("ohttp", "key8")

var complaintLine = regexp.MustCompile(`dns_rdata_fromtext: \S*reference:(\d+): .*`)

// readAsBIND returns what named-checkzone makes of the samples. One that it refuses fails the test, and is left out.
func readAsBIND(t *testing.T, zone record.Name, samples []sample) ([]sample, wireZone) {
	const head = "$TTL 300\n@ SOA ns.invalid. hostmaster.invalid. 1 3600 600 604800 300\n@ NS ns.invalid.\n"
	path := filepath.Join(t.TempDir(), "reference")
	for {
		text := []byte(head)
		for _, s := range samples {
			text = fmt.Appendf(text, "%s %s %s\n", s.Name.FQDN(), s.Type, ohttpByNumber.Replace(s.zoneText))
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		read, complaints := compile(t, zone, path)
		if complaints == "" {
			return samples, read
		}
		complaint := complaintLine.FindStringSubmatch(complaints)
		if complaint == nil {
			t.Fatal(complaints)
		}
		line, _ := strconv.Atoi(complaint[1]) // the pattern takes only digits
		i := min(line-1-strings.Count(head, "\n"), len(samples)-1)
		t.Errorf("%s\n\tis accepted, but named-checkzone says %.200s", samples[i], complaint[0])
		samples = slices.Delete(samples, i, i+1)
	}
}

// declare takes the samples through a team file.
func declare(t *testing.T, zone record.Name, samples []sample) *zones.Zone {
	policy := fmt.Appendf(nil, "zones:\n  %[1]s: {providers: [rfc2136, powerdns, zonefile], ownership: exclusive}\nteams:\n  suite: {names: [%[1]s]}\n", zone)
	team := fmt.Appendf(nil, "zones:\n  %s:\n    records:\n", zone)
	for _, s := range samples {
		team = fmt.Appendf(team, "      - {name: %s, type: %s, value: %q}\n", s.Name, s.Type, s.declared)
		if s.Type == record.DS {
			team = fmt.Appendf(team, "      - {name: %s, type: NS, value: ns.invalid}\n", s.Name)
		}
	}
	estate := zones.Load("zones", []zones.File{{Path: "zones/_policy.yaml", Data: policy}, {Path: "zones/suite.yaml", Data: team}}, nil)
	for _, problem := range estate.Problems() {
		if problem.Severity != record.Warning {
			t.Fatalf("the team file does not load: %v", problem)
		}
	}
	return estate.Zones[zone]
}

func (s subject) plan(t *testing.T, zone *zones.Zone) *reconcile.Plan {
	live, err := s.provider.Read(t.Context(), zone.Name)
	if err != nil {
		t.Fatalf("%s: %v", s.name, err)
	}
	desired := render.Zone(zone, s.name, render.Sources{})
	return reconcile.NewPlan(reconcile.Input{Owner: "differential", Desired: desired, Live: live, Limits: s.provider.Limits()})
}

// check applies a zone, and compares each value that the plan did not refuse with what BIND reads.
func (s subject) check(t *testing.T, zone *zones.Zone, samples []sample, want wireZone) {
	plan := s.plan(t, zone)
	refused, faults := map[record.Name]bool{}, map[record.Name]string{}
	for _, problem := range plan.Problems {
		if problem.Code == record.CodeProviderLimit && problem.Severity != record.Warning {
			refused[problem.Name] = true
		}
	}
	for _, problem := range reconcile.Apply(t.Context(), s.provider, plan, nil).Problems {
		if problem.Severity != record.Warning {
			faults[problem.Name] = problem.Message
		}
	}
	planned := map[record.Name]bool{}
	for _, change := range s.plan(t, zone).Changes {
		planned[change.Name] = true
	}
	served := s.serves(zone.Name)
	for _, sample := range samples {
		switch got := served[sample.Key]; {
		case refused[sample.Name] && got == nil:
		case faults[sample.Name] != "":
			t.Errorf("%s\n\tfails at %s: %.700s", sample, s.name, faults[sample.Name])
		case len(got) != 1 || !slices.Equal(got, want[sample.Key]):
			t.Errorf("%s\n\t%s serves %.300s\n\tnamed-checkzone reads %.300s", sample, s.name, got, want[sample.Key])
		case planned[sample.Name]:
			t.Errorf("%s\n\tis in the next plan at %s too", sample, s.name)
		default:
			s.served[sample.Type]++
		}
	}
}
