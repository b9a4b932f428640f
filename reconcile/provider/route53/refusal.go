package route53

import (
	"regexp"

	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

// These codes are our own. Route 53 gives one code for every refused batch, and only its message tells the cause.
const (
	// throttled means that the account is over one of its rates, or that the zone is busy. Nothing is wrong with the request.
	throttled httpapi.Code = "Throttled"
	// staleBatch means that the zone has changed since it was read.
	staleBatch httpapi.Code = "StaleBatch"
	// zoneFull means that the batch would take the zone over its quota.
	zoneFull httpapi.Code = "ZoneFull"
	// zoneManaged means that the zone belongs to another service, such as Cloud Map.
	zoneManaged httpapi.Code = "ZoneManaged"
)

var (
	stalePattern = regexp.MustCompile(`Tried to (create|delete) resource record set .* but (it already exists|it was not found|the values provided do not match)`)
	// echoPattern matches the names and values that a message repeats. A team chooses those, so they must decide nothing.
	echoPattern = regexp.MustCompile(`(?s)'.*'|[\w-]+(\.[\w-]+)+`)
	// AWS does not document the words for a full zone. The limits of one batch are on "records" and "characters",
	// so a limit on record sets is the zone's.
	limitPattern   = regexp.MustCompile(`(?i)\b(limits?|quota|maximum)\b`)
	setsPattern    = regexp.MustCompile(`(?i)\b(rrsets|record ?sets|hosted zone|MAX_RRSETS_BY_ZONE)\b`)
	managedPattern = regexp.MustCompile(`can only be managed through`)
)

// causeOf returns one of our codes for an error answer, or "".
func causeOf(awsCode, message string) httpapi.Code {
	switch awsCode {
	case "Throttling", "ThrottlingException", "PriorRequestNotComplete", "ConcurrentModification":
		return throttled
	case "LimitsExceeded":
		return zoneFull
	}
	own := echoPattern.ReplaceAllString(message, "")
	switch {
	case stalePattern.MatchString(message):
		return staleBatch
	case limitPattern.MatchString(own) && setsPattern.MatchString(own):
		return zoneFull
	case managedPattern.MatchString(own):
		return zoneManaged
	}
	return ""
}
