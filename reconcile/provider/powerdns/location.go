package powerdns

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/miekg/dns"
)

// location spells a LOC value as PowerDNS prints it. The error is worded for provider.Limits.Rule.
func location(rr *dns.LOC) (string, error) {
	centimetres := func(size uint8) float64 { return float64(size>>4) * math.Pow10(int(size&0xf)) }
	size, horizontal, vertical := centimetres(rr.Size), centimetres(rr.HorizPre), centimetres(rr.VertPre)
	if rr.Altitude > math.MaxInt32 || max(size, horizontal, vertical) > math.MaxUint32 {
		return "", errors.New("takes an altitude of at most 21374836m, and a size or precision of at most 40000000m")
	}
	return fmt.Sprintf("%s %s %.2fm %.2fm %.2fm %.2fm", angle(rr.Latitude, "N", "S"), angle(rr.Longitude, "E", "W"),
		float64(rr.Altitude)/100-dns.LOC_ALTITUDEBASE, size/100, horizontal/100, vertical/100), nil
}

// angle repeats PowerDNS's arithmetic, in which some whole minutes come out as one minute less and 60 seconds.
func angle(raw uint32, positive, negative string) string {
	millis, side := int64(raw)-dns.LOC_EQUATOR, positive
	if millis <= 0 {
		millis, side = -millis, negative
	}
	degrees, fraction := math.Modf(float64(millis) / dns.LOC_DEGREES)
	minutes, fraction := math.Modf(fraction * 60)
	return fmt.Sprintf("%.0f %.0f %.3f %s", degrees, minutes, fraction*60, side)
}

var sixtySeconds = regexp.MustCompile(`\b\d\d? 60\.000 `)

// carrySeconds turns 60 seconds into the next minute.
func carrySeconds(content string) string {
	return sixtySeconds.ReplaceAllStringFunc(content, func(match string) string {
		minutes, _ := strconv.Atoi(match[:len(match)-len(" 60.000 ")]) // the pattern takes only digits
		return fmt.Sprint(minutes+1, " 0.000 ")
	})
}
