package importer

import (
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// addNote tells the user something about one imported set.
func (z *Zone) addNote(entry *Entry, text string) {
	problem := record.Warnf(record.CodeInvalid, entry.At, "%s: %s", entry.Key(), text)
	problem.Zone, problem.Name = z.Name, entry.Name
	z.Notes = append(z.Notes, problem)
}

// addCaveat tells the user something about the whole zone, and leaves it in the team file for whoever reviews that.
func (z *Zone) addCaveat(at record.Position, text string) {
	problem := record.Warnf(record.CodeInvalid, at, "%s: %s", z.Name, text)
	problem.Zone = z.Name
	z.Notes = append(z.Notes, problem)
	z.addComment(text)
}

func (z *Zone) addComment(text string) {
	z.Comment = strings.TrimPrefix(z.Comment+"\nNote from the import: "+text, "\n")
}
