package render

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// An object says how it is to be published in annotations, and an endpoint of a DNSEndpoint also in its providerSpecific.
// Both are called settings here, and are known by the annotation's name without its prefix. Each setting is one of these:
//
//   - It is obeyed, as external-dns would obey it.
//   - It withholds the object's names, because publishing them without it would show or overload what its owner meant to
//     protect. For example, an Ingress with aws-weight "0" would get all the traffic. What is live then stays as it is.
//   - It is ignored, with a warning. So is any name that is not known, which may be a slip of the pen.

// settings holds the values of settings by name.
type settings map[string]string

// settings returns the object's annotations. Of several with one name, that with the first prefix counts.
func (o *Object) settings() settings {
	found := settings{}
	if o.Ref.Kind == zones.Challenge {
		return found // cert-manager makes it, and its answer is needed whatever else is published
	}
	for _, prefix := range slices.Backward(AnnotationPrefixes()) {
		for key, value := range o.Annotations {
			if name, ok := strings.CutPrefix(key, prefix); ok {
				found[name] = value
			}
		}
	}
	return found
}

// with returns the settings overridden by an endpoint's providerSpecific. Of two entries with one name, the first counts.
func (s settings) with(providerSpecific []Property) settings {
	merged := maps.Clone(s)
	for _, property := range slices.Backward(providerSpecific) {
		merged[property.setting()] = property.Value
	}
	return merged
}

// setting returns the name of the setting that the property gives. Its own name is either a whole annotation's, or has a
// slash after the provider, as aws/weight does.
func (p Property) setting() string {
	name := p.Name
	for _, prefix := range AnnotationPrefixes() {
		name = strings.TrimPrefix(name, prefix)
	}
	return strings.Replace(name, "/", "-", 1)
}

// isRouting reports whether a setting makes a record one of several, among which the provider chooses.
func isRouting(name string) bool {
	switch name {
	case "set-identifier", "aws-weight", "aws-region", "aws-failover", "aws-multi-value-answer", "aws-health-check-id":
		return true
	}
	return strings.HasPrefix(name, "aws-geolocation-") || strings.HasPrefix(name, "aws-geoproximity-")
}

// isRead reports whether a setting has an effect on an object of the kind.
func isRead(name string, kind zones.Kind) bool {
	switch name {
	case "controller", "ttl", "alias", "cloudflare-proxied":
		return true
	case "hostname", "target":
		return !kind.HoldsRecords()
	case "internal-hostname", "access", "endpoints-type":
		return kind == zones.Service
	case "ingress":
		return kind == zones.IstioGateway
	}
	return isRouting(name) || name == hostSourceSetting(kind)
}

// checkRouting fails if the settings ask for a routing policy.
func (s settings) checkRouting() error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if isRouting(name) && s[name] != "" {
			return fmt.Errorf("%.80s asks for a routing policy, which is not supported, and a plain record would take all the traffic", name)
		}
	}
	return nil
}

// proxied fails for a value that cannot be read, since that may have meant to hide the address.
func (s settings) proxied() (record.Switch, error) {
	text, given := s["cloudflare-proxied"]
	if !given {
		return record.Unset, nil
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		return record.Unset, fmt.Errorf("cloudflare-proxied must be true or false, not %.40q", text)
	}
	return record.SwitchOf(on), nil
}

func (s settings) asksForAlias() bool { return s["alias"] == "true" }

// parseAnnotatedTTL takes a TTL as a file has it, or any duration of Go's, such as 1.5h. It returns 0 for none.
func parseAnnotatedTTL(text string) (uint32, error) {
	if strings.TrimSpace(text) == "" {
		return 0, nil
	}
	duration, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return record.ParseTTL(strings.TrimPrefix(text, "+"))
	case duration < 0:
		return 0, errors.New("it is negative")
	}
	return record.ParseTTL(strconv.FormatInt(int64(duration/time.Second), 10))
}

// hostSource says which of an object's hosts are published: those of its spec, those of its hostname annotation, or both.
type hostSource string

const (
	allHosts       hostSource = ""
	definedHosts   hostSource = "defined-hosts-only"
	annotatedHosts hostSource = "annotation-only"
)

// hostSourceSetting returns the name of the setting that gives a kind's hostSource, or "" if it has none.
func hostSourceSetting(kind zones.Kind) string {
	switch {
	case kind == zones.Ingress:
		return "ingress-hostname-source"
	case kind.IsRoute() && kind != zones.VirtualService:
		return "gateway-hostname-source"
	}
	return ""
}

// hostSource returns allHosts beside an error, so that all that the object may have published is kept.
func (o *Object) hostSource() (hostSource, error) {
	setting := hostSourceSetting(o.Ref.Kind)
	text, given := o.annotation(setting)
	if setting == "" || !given {
		return allHosts, nil
	}
	source := hostSource(strings.ToLower(text))
	if source != definedHosts && source != annotatedHosts {
		return allHosts, fmt.Errorf("%s must be %s or %s, not %.40q", setting, annotatedHosts, definedHosts, text)
	}
	return source, nil
}

// takesListenerHosts reports whether a route is published under its listeners' hosts, for want of its own.
func (o *Object) takesListenerHosts() bool {
	source, _ := o.hostSource() // a bad value is reported for each name
	return len(o.Hosts) == 0 && source == allHosts
}

// isLeftToAnother reports whether the object's controller annotation asks us to pass over it.
func (o *Object) isLeftToAnother() bool {
	controller, given := o.annotation("controller")
	return given && controller != "dns-controller" && controller != "zonegate" && o.Ref.Kind != zones.Challenge
}

// legacyAnnotations are those that external-dns reads on a Service when it is run with --compatibility.
var legacyAnnotations = []string{"dns.alpha.kubernetes.io/external", "dns.alpha.kubernetes.io/internal", "domainName", "zalando.org/dnsname"}

// ignoredSettings lists what the object says to no effect.
func (o *Object) ignoredSettings() []string {
	var ignored []string
	note := func(given settings) {
		for name := range given {
			if !isRead(name, o.Ref.Kind) {
				ignored = append(ignored, name)
			}
		}
	}
	note(o.settings())
	for _, endpoint := range o.Endpoints {
		note(settings{}.with(endpoint.ProviderSpecific))
	}
	for _, key := range legacyAnnotations {
		if o.Annotations[key] != "" && o.Ref.Kind == zones.Service && len(o.hosts()) == 0 {
			ignored = append(ignored, key)
		}
	}
	slices.Sort(ignored)
	return slices.Compact(ignored)
}

// warnOfSettings tells of the settings that do not have the effect that they have in external-dns.
func (r *renderer) warnOfSettings(origin Record) {
	object := origin.Object
	text, _ := object.annotation("ttl")
	if _, err := parseAnnotatedTTL(text); err != nil {
		r.report(origin, "", record.Warnf(record.CodeInvalid, origin.At,
			"%s has a bad TTL annotation, which is ignored: %v", object.Ref, record.CauseBadTTL.Wrap(err)))
	}
	if slices.Contains(origin.Rule.Silence, record.CodeAnnotation) {
		return
	}
	if ignored := object.ignoredSettings(); len(ignored) > 0 {
		r.report(origin, "", record.Warnf(record.CodeAnnotation, origin.At,
			"%s has settings that Zonegate ignores on its kind of object: %.300q", object.Ref, strings.Join(ignored, ", ")))
	}
	target, _ := object.annotation("target")
	_, isOurs := object.Annotations[ownPrefix+"target"]
	isGatewayRoute := object.Ref.Kind.IsRoute() && object.Ref.Kind != zones.VirtualService
	if isGatewayRoute && target != "" && !isOurs && origin.Rule.Target == nil && origin.Rule.TargetFrom == nil {
		r.report(origin, "", record.Warnf(record.CodeAnnotation, origin.At,
			"%s is published at its own target annotation, which external-dns does not read on a route; remove it to follow the Gateway, or rename it to %starget",
			object.Ref, ownPrefix))
	}
}
