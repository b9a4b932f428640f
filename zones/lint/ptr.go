package lint

import (
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	reverse4 record.Name = "in-addr.arpa"
	reverse6 record.Name = "ip6.arpa"
)

func isReverse(name record.Name) bool { return name.Within(reverse4) || name.Within(reverse6) }

// checkPTR warns of a PTR that no reverse look-up will find, or that answers with a reverse name.
func checkPTR(zone *zones.Zone, rec *zones.Record) (problems []record.Problem) {
	relative := rec.Name.Relative(zone.Name)
	if strings.Contains(relative, "_") {
		return nil // DNS-SD has PTRs at any name (RFC 6763)
	}
	addr, err := netip.ParseAddr(relative)
	switch {
	case err == nil && !isAddressName(rec.Name, zone.Name):
		meant := reverseName(addr)
		fix := "put it in the reverse zone, as " + string(meant)
		if meant.Below(zone.Name) {
			fix = "name it " + meant.Relative(zone.Name)
		} else if isReverse(zone.Name) {
			fix = "a reverse name has the address backwards, less the part that is in the zone's name"
		}
		problems = append(problems, warn(zone, rec, record.CodePTRName,
			"the PTR named %s is published as %s, which no reverse look-up asks for; %s", relative, rec.Name, fix))
	case isReverse(zone.Name) && rec.Name != zone.Name && !rec.Name.IsWildcard() && !isAddressName(rec.Name, zone.Name):
		problems = append(problems, warn(zone, rec, record.CodePTRName,
			"%s is not the reverse name of an address, so no look-up finds its PTR; write the address backwards, less the part that is in the zone's name", rec.Name))
	}
	for _, target := range targets(rec) {
		if isReverse(zone.Name) && target.Parent() == zone.Name {
			problems = append(problems, warn(zone, rec, record.CodePTRName,
				"%s points at %s, because a target with no dot is relative to the zone; write the host's full name", rec.Key(), target))
		}
	}
	return problems
}

// isAddressName reports whether a reverse look-up may end at the name.
func isAddressName(name, zone record.Name) bool {
	if name.Below(reverse6) {
		nibbles := strings.Split(name.Relative(reverse6), ".")
		_, err := hex.DecodeString(strings.Join(nibbles, ""))
		return err == nil && len(nibbles) == 32 && len(name.Relative(reverse6)) == 2*32-1
	}
	if !name.Below(reverse4) {
		return false
	}
	labels := strings.Split(name.Relative(reverse4), ".")
	// A classless delegation adds a label of any form after the first, as in 5.0/25.2.0.192 (RFC 2317).
	if len(labels) == 5 && (name.Parent() == zone || !isOctet(labels[1])) {
		labels = slices.Delete(labels, 1, 2)
	}
	return len(labels) == 4 && !slices.ContainsFunc(labels, func(label string) bool { return !isOctet(label) })
}

func isOctet(label string) bool {
	n, err := strconv.ParseUint(label, 10, 8)
	return err == nil && strconv.FormatUint(n, 10) == label
}

// reverseName takes an IPv4 address, as no other can be written as a name.
func reverseName(addr netip.Addr) record.Name {
	octets := strings.Split(addr.String(), ".")
	slices.Reverse(octets)
	return record.Name(strings.Join(octets, ".")) + "." + reverse4
}
