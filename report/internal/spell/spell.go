// Package spell writes numbers for people, alike in the terminal, in comments, on the page and in notifications.
package spell

import (
	"fmt"
	"strconv"
)

// Number writes a count with thousands separators.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Count writes a count of a noun that has a regular plural, such as "1 set" or "1,200 sets".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}
