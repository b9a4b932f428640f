package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// typeSOA is asked for to learn whether a zone is served.
const typeSOA record.Type = "SOA"

var (
	errNotAsked      = errors.New("the time for look-ups ran out")
	errServerFailure = errors.New("the resolver answered SERVFAIL")
	errNoRecursion   = errors.New("the resolver does not recurse")
)

// Answer is what a resolver said to one question.
type Answer struct {
	// Err says why it is not known whether the name exists. The other fields are then empty.
	Err error
	// Missing is the name that does not exist: the one asked for, or the end of its chain of CNAMEs. It is "" if the name exists.
	Missing record.Name
	// DeniedBy is the zone that said so, if the answer tells.
	DeniedBy record.Name
}

// Answers has an answer for each question that was asked.
type Answers map[record.Key]Answer

func (a Answers) to(name record.Name, typ record.Type) Answer {
	if answer, asked := a[record.Key{Name: name, Type: typ}]; asked {
		return answer
	}
	return Answer{Err: errNotAsked}
}

// Questions lists, once each, the look-ups that Run needs. Those about delegations come first, as time may run out.
func Questions(surveys []*reconcile.Survey) []record.Key {
	questions := map[record.Key]bool{}
	for at, set := range delegations(surveys) {
		questions[record.Key{Name: set.Name, Type: typeSOA}] = true
		questions[record.Key{Name: at.Target.Zone, Type: typeSOA}] = true
	}
	for _, p := range pointers(surveys) {
		if p.lookUp != "" {
			questions[record.Key{Name: p.lookUp, Type: record.A}] = true
		}
	}
	return slices.SortedFunc(maps.Keys(questions), func(a, b record.Key) int { return cmp.Or(cmp.Compare(b.Type, a.Type), a.Compare(b)) })
}

// readReply judges a resolver's reply to a question about the name.
func readReply(name record.Name, reply *dns.Msg) Answer {
	switch {
	case reply.Rcode == dns.RcodeServerFailure && reply.RecursionAvailable:
		return Answer{Err: errServerFailure}
	case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
		return Answer{Err: fmt.Errorf("the resolver answered %s", cmp.Or(dns.RcodeToString[reply.Rcode], "with an unknown code"))}
	}
	end := endOfChain(name, reply.Answer)
	// A server that does not recurse can speak for its own zones, but not for where a CNAME leads.
	if !reply.RecursionAvailable && (!reply.Authoritative || end != name) {
		return Answer{Err: errNoRecursion}
	}
	if reply.Rcode == dns.RcodeSuccess {
		return Answer{}
	}
	answer := Answer{Missing: end}
	for _, rr := range reply.Ns {
		if soa, ok := rr.(*dns.SOA); ok {
			answer.DeniedBy = nameOf(soa.Hdr.Name)
		}
	}
	return answer
}

// endOfChain follows the CNAMEs of an answer section, which lists them in order.
func endOfChain(name record.Name, section []dns.RR) record.Name {
	for _, rr := range section {
		if cname, ok := rr.(*dns.CNAME); ok && nameOf(cname.Hdr.Name) == name {
			name = nameOf(cname.Target)
		}
	}
	return name
}

// nameOf leaves the root as ".".
func nameOf(fqdn string) record.Name {
	return record.Name(cmp.Or(strings.TrimSuffix(strings.ToLower(fqdn), "."), "."))
}
