package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// checkProvider lists each of the provider's zones once. Nothing cheaper would do: a name server can answer a query for a zone,
// and still refuse to transfer it.
func (e *exam) checkProvider(ctx context.Context, name string) []Line {
	about := Topic{Check: Provider, Subject: name}
	if key := e.lacks(func(credential config.Credential) bool { return credential.Provider == name }); key != "" {
		return []Line{about.skipped("%s cannot be read", key)}
	}
	estate := e.files().estate
	if estate == nil {
		return []Line{about.skipped(noPolicy)}
	}
	names := zonesAt(estate, name)
	if len(names) == 0 {
		return []Line{about.skipped("no enabled zone of the policy uses it, so there is nothing to try it on")}
	}
	var reader provider.Reader = e.Config.Providers[name]
	replies, unasked := askEach(ctx, e.Timeout, names, func(ctx context.Context, zone record.Name) (int, error) {
		sets, err := reader.Read(ctx, zone)
		return len(sets), err
	})
	return providerLines(name, replies, unasked)
}

// zonesAt lists, sorted, the zones that the controller would read at a provider.
func zonesAt(estate *zones.Estate, provider string) []record.Name {
	var names []record.Name
	for name, zone := range estate.Zones {
		if slices.Contains(zone.Providers, provider) && !zone.Disabled() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// listing is the number of sets in a zone, or why it could not be read.
type listing = reply[record.Name, int]

// providerLines gives one line to the zones that were read, and one to those that failed for each kind of reason. Only a few
// zones that are unavailable at a provider that otherwise works get a line each, as their reasons may differ.
func providerLines(name string, listings []listing, unasked []record.Name) []Line {
	var read []record.Name
	var refused, slow, unavailable failures[record.Name]
	var separate []failures[record.Name]
	sets := 0
	for _, l := range listings {
		switch {
		case l.err == nil:
			read, sets = append(read, l.item), sets+l.value
		case errors.Is(l.err, provider.ErrAuth):
			refused.add(l.item, l.err)
		case errors.Is(l.err, errTimeout):
			slow.add(l.item, l.err)
		default:
			unavailable.add(l.item, l.err)
			separate = append(separate, failures[record.Name]{items: []record.Name{l.item}, first: l.err})
		}
	}

	about := Topic{Check: Provider, Subject: name}
	var lines []Line
	add := func(line Line, zones []record.Name) {
		line.Zones = zones
		lines = append(lines, line)
	}
	fail := func(f failures[record.Name], fix string) {
		if f.first != nil {
			add(about.failed("cannot read %s: %v", some(f.items), f.first).fix("%s", fix), f.items)
		}
	}
	if len(read) == 0 {
		fail(refused, fmt.Sprintf("Check the credential of providers.%s. It is wrong, has expired, or may not read the policy's zones.", name))
		fail(unavailable, fmt.Sprintf("Check the settings under providers.%s, that this machine can reach the provider, and that the zones exist there.", name))
	} else {
		add(about.ok("read %s, with %s", some(read), count(sets, "record set")), read)
		fail(refused, "The credential works for other zones. Give it access to these too.")
		if len(separate) > maxNamed {
			separate = []failures[record.Name]{unavailable}
		}
		for _, f := range separate {
			fail(f, fmt.Sprintf("The provider works for other zones. If the zone is missing there, create it, or take %s out of its providers in the policy.", name))
		}
	}
	fail(slow, timeoutFix("the provider"))
	if len(unasked) > 0 {
		add(about.skipped("did not ask for %s, after so many failures in a row", count(len(unasked), "more zone")), unasked)
	}
	if len(read) > 0 {
		lines = append(lines, Topic{Check: ProviderWrites, Subject: name}.unknown("only a write would show whether Zonegate may change records there").
			fix("Make sure that it may write as well as read. The first change that is applied will show it."))
	}
	return lines
}
