package render

import (
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// routersNamed returns the answers that an OpenShift Route has from one router, or from all if the name is "".
func (o *Object) routersNamed(name string) []Router {
	return slices.DeleteFunc(slices.Clone(o.Routers), func(r Router) bool { return name != "" && r.Name != name })
}

// admittingRouter returns the first router of that name that has admitted the Route, preferring one that tells its own host name.
func (o *Object) admittingRouter(name string) (Router, error) {
	admitting := slices.DeleteFunc(o.routersNamed(name), func(r Router) bool { return r.Verdict != Accepted })
	if len(admitting) == 0 {
		return Router{}, fmt.Errorf("%s %w: no router has admitted it", o.Ref, errNoAddress)
	}
	at := slices.IndexFunc(admitting, func(r Router) bool { return r.Hostname != "" })
	return admitting[max(at, 0)], nil
}

func (o *Object) routerAddress(name string) (*zones.Address, error) {
	router, err := o.admittingRouter(name)
	if err != nil {
		return nil, err
	}
	front := Object{Ref: o.Ref}
	if router.Hostname != "" {
		front.Hostnames = []string{router.Hostname}
	}
	return front.address(false, true)
}

// admittedNames narrows a Route's names to the host that its router serves and those of its annotation. It warns of a
// Route that every router has refused, as when another Route has its host, and leaves that one no name.
func (r *renderer) admittedNames(origin Record, names []record.Name) []record.Name {
	route, class := origin.Object, origin.Rule.Class
	answers := route.routersNamed(class)
	if len(answers) > 0 && !slices.ContainsFunc(answers, func(r Router) bool { return r.Verdict != Refused }) {
		if slices.ContainsFunc(names, func(name record.Name) bool { return name.Within(r.Zone.Name) }) {
			r.report(origin, "", record.Warnf(record.CodeConflict, origin.At,
				"%s is not published, as its router has refused it (Admitted=False); see the route's status", route.Ref))
		}
		return nil
	}
	router, err := route.admittingRouter(class)
	if err != nil {
		return names // they are kept as they are
	}
	served := parseNames(append(route.hostsIn("hostname"), router.Host))
	return slices.DeleteFunc(names, func(name record.Name) bool { return !slices.Contains(served, name) })
}
