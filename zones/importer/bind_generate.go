package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

const maxGenerated = 65536

var (
	generateRange = regexp.MustCompile(`^(\d{1,9})-(\d{1,9})(?:/(\d{1,9}))?$`)
	generatePlace = regexp.MustCompile(`\\.|\$\$|\$\{[^}]*\}?|\$`)
	generateForm  = regexp.MustCompile(`^\$\{([-+]?\d{1,9})(?:,(\d{1,2})(?:,([doxXnN]))?)?\}$`)
)

// generate expands "$GENERATE start-stop[/step] owner [ttl] [class] type data".
func (r *bindReader) generate(s statement, at record.Position) error {
	var bounds []string
	if len(s.words) >= 5 {
		bounds = generateRange.FindStringSubmatch(s.words[1])
	}
	if bounds == nil {
		return errors.New("write it like: $GENERATE 1-10 host$ A 192.0.2.$")
	}
	// Nine digits always fit.
	start, _ := strconv.Atoi(bounds[1])
	stop, _ := strconv.Atoi(bounds[2])
	step := 1
	if bounds[3] != "" {
		step, _ = strconv.Atoi(bounds[3])
	}
	if stop < start || step == 0 {
		return errors.New("the range must rise, by a step of at least 1")
	}
	count := (stop-start)/step + 1
	if count > maxGenerated {
		return fmt.Errorf("it makes %d records, over the limit of %d", count, maxGenerated)
	}
	if err := r.spend(count * len(s.text)); err != nil {
		return err
	}
	owner := r.owner
	for n := start; n <= stop; n += step {
		words := slices.Clone(s.words[2:])
		// Quotes around the data only keep it together.
		if last := len(words) - 1; strings.HasPrefix(words[last], `"`) && bindType(words[last-1]) != "" {
			var data statement
			data.scan(strings.ReplaceAll(bareWord(words[last]), `\"`, `"`), false)
			words, s.fault = append(words[:last], data.words...), data.fault
		}
		for i := range words {
			var err error
			words[i], err = substitute(words[i], n)
			if err != nil {
				return err
			}
		}
		if err := r.add(statement{words: words, text: strings.Join(words, " "), fault: s.fault}, at); err != nil {
			return err
		}
	}
	r.owner = owner
	return nil
}

func substitute(word string, n int) (_ string, err error) {
	word = generatePlace.ReplaceAllStringFunc(word, func(place string) string {
		switch {
		case place == "$":
			return strconv.Itoa(n)
		case place == "$$" || place == `\$`:
			return "$"
		case place[0] == '\\':
			return place
		}
		form := generateForm.FindStringSubmatch(place)
		if form == nil {
			err = fmt.Errorf("%.40q is not of the form ${offset,width,base}", place)
			return ""
		}
		offset, _ := strconv.Atoi(form[1])
		width, _ := strconv.Atoi(form[2])
		if n+offset < 0 {
			err = fmt.Errorf("%s gives a number below 0", place)
			return ""
		}
		return spellCounter(n+offset, width, form[3])
	})
	return word, err
}

func spellCounter(n, width int, base string) string {
	switch base {
	case "":
		base = "d"
	case "n", "N": // nibbles, lowest first; the width counts the dots
		var text string
		for {
			text += strconv.FormatInt(int64(n&15), 16)
			if n > 15 || len(text) < width {
				text += "."
			}
			n >>= 4
			if n == 0 && len(text) >= width {
				break
			}
		}
		if base == "N" {
			return strings.ToUpper(text)
		}
		return text
	}
	return fmt.Sprintf("%0*"+base, width, n)
}
