package cluster

import (
	"regexp"
	"slices"

	"github.com/zonegate/zonegate/render"
)

// readTraefikRoute reads an IngressRoute or an IngressRouteTCP. Neither has an address.
func readTraefikRoute(from field, into *render.Object) {
	spec := from.get("spec")
	into.Class = ingressClass(spec, into)
	for _, route := range spec.get("routes").list() {
		match := route.get("match")
		hosts, ok := matchedHosts(match.text())
		if !ok {
			match.reject("a Traefik rule")
		}
		for _, host := range hosts {
			addHostText(host, into)
		}
	}
}

// ruleToken is a quoted argument, a matcher's name, or any other character but a space.
var ruleToken = regexp.MustCompile("`[^`]*`" + `|"(?:[^"\\]|\\.)*"|\w+|\S`)

var hostMatcher = regexp.MustCompile(`^(?i:Host|HostHeader|HostSNI)$`)

// matchedHosts returns the hosts that a rule such as Host(`a.example.com`) && !Path(`/x`) asks for, less those that it
// negates. It fails if a quote or a bracket is left open.
func matchedHosts(rule string) (hosts []string, ok bool) {
	type bracket struct{ negated, ofHosts bool }
	open := []bracket{{}}
	var next bracket // what the tokens since the last operator say about a bracket that follows them
	for _, token := range ruleToken.FindAllString(rule, -1) {
		inside := open[len(open)-1]
		switch quoted := slices.Contains([]byte("`\""), token[0]); {
		case quoted && len(token) == 1, token == ")" && len(open) == 1:
			return nil, false
		case quoted:
			if host := token[1 : len(token)-1]; inside.ofHosts && !inside.negated && host != "*" {
				hosts = append(hosts, host)
			}
		case token == "!":
			next.negated = !next.negated
		case token == "(":
			open = append(open, bracket{negated: inside.negated != next.negated, ofHosts: next.ofHosts})
			next = bracket{}
		case token == ")":
			open = open[:len(open)-1]
		default:
			next.ofHosts = hostMatcher.MatchString(token)
		}
	}
	return hosts, len(open) == 1
}
