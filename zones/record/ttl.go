package record

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// MaxTTL is the largest TTL that DNS allows (RFC 2181).
const MaxTTL = math.MaxInt32

var (
	ttlPart  = regexp.MustCompile(`^([0-9]{1,10})([smhdw])`)
	ttlUnits = map[string]uint64{"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
)

// ParseTTL reads decimal seconds, or a duration such as 5m, 1h30m or 1d.
func ParseTTL(text string) (uint32, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	seconds, err := strconv.ParseUint(rest, 10, 63)
	if err != nil {
		seconds = 0
	}
	for err != nil {
		part := ttlPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf("%.40q is not a TTL; write seconds (300) or a duration (5m, 1h, 1d)", text)
		}
		count, _ := strconv.ParseUint(part[1], 10, 64) // ten digits always fit
		seconds += count * ttlUnits[part[2]]
		rest = rest[len(part[0]):]
		if rest == "" || seconds > MaxTTL {
			break
		}
	}
	if seconds > MaxTTL {
		return 0, fmt.Errorf("the TTL %.40s is above %d seconds, the most that DNS allows", text, MaxTTL)
	}
	return uint32(seconds), nil
}
