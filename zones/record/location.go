package record

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The fields of a LOC value (RFC 1876, section 3).
var (
	angleForm    = regexp.MustCompile(`^(\d{1,3})(?: (\d{1,2})(?: (\d{1,2}(?:\.\d{1,3})?))?)?$`)
	altitudeForm = regexp.MustCompile(`^-?\d{1,8}(\.\d{1,2})?m?$`)
	sizeForm     = regexp.MustCompile(`^(\d{1,8}(\.\d{1,2})?|\.\d{1,2})m?$`)
)

// completeLocation checks the fields of a LOC value, and fills in the minutes and seconds that may be left out.
func completeLocation(fields []string) ([]string, error) {
	latitude, rest, err := cutAngle(fields, "latitude", 90, "N", "S")
	if err != nil {
		return nil, err
	}
	longitude, rest, err := cutAngle(rest, "longitude", 180, "E", "W")
	if err != nil {
		return nil, err
	}
	if len(rest) == 0 || !altitudeForm.MatchString(rest[0]) {
		return nil, errors.New("the altitude takes metres, with at most two decimals")
	}
	altitude, _ := strconv.ParseFloat(strings.TrimSuffix(rest[0], "m"), 64) // the form takes only numbers
	if altitude < -100000 || altitude > 42849672.95 {
		return nil, errors.New("the altitude must be from -100000m to 42849672.95m")
	}
	if len(rest) > 4 || slices.ContainsFunc(rest[1:], func(size string) bool { return !sizeForm.MatchString(size) }) {
		return nil, errors.New("a size and two precisions may follow the altitude, in metres with at most two decimals")
	}
	return slices.Concat(latitude, longitude, rest), nil
}

// cutAngle returns the degrees, minutes, seconds and side that fields start with, and the fields after them.
func cutAngle(fields []string, what string, highest int, sides ...string) (angle, rest []string, err error) {
	end := slices.IndexFunc(fields, func(field string) bool { return slices.Contains(sides, strings.ToUpper(field)) })
	parts := angleForm.FindStringSubmatch(strings.Join(fields[:max(end, 0)], " "))
	if parts == nil {
		return nil, nil, fmt.Errorf("the %s takes whole degrees and minutes, seconds with at most three decimals, and %s", what, strings.Join(sides, " or "))
	}
	angle = []string{"0" + parts[1], "0" + parts[2], "0" + parts[3], fields[end]}
	degrees, _ := strconv.Atoi(angle[0]) // the form takes only numbers
	if degrees > highest || degrees == highest && strings.Trim(angle[1]+angle[2], "0.") != "" {
		return nil, nil, fmt.Errorf("the %s is over %d degrees", what, highest)
	}
	return angle, fields[end+1:], nil
}

var decimalSeconds = regexp.MustCompile(`\d\.\d{1,3}[\s()]+[NSEWnsew]\b`)

// PadSeconds prepares the text of LOC records for miekg/dns, which multiplies seconds in floating point and rounds
// down, and so reads 1.001 as 1.000. It adds half a thousandth to each. Text of other types may be spoilt by it.
func PadSeconds(text string) string {
	return decimalSeconds.ReplaceAllStringFunc(text, func(match string) string {
		end := strings.LastIndexAny(match, "0123456789") + 1
		return (match[:end] + "00")[:len("0.000")] + "5" + match[end:]
	})
}
