package zones

import (
	"bytes"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// Limits of a whole directory; yamlfile has those of one file.
const (
	maxRecordSets = 1_000_000
	recordLimit   = "limit of 1,000,000 record sets"
	maxDirAliased = 256 << 20
	aliasLimit    = "alias limit of 256 MiB"
	maxDirSize    = 512 << 20
	// maxProviders bounds the sets that one name can have, which are compared in pairs.
	maxProviders = 32
	// Past maxFileProblems, each further file reports only its first.
	maxFileProblems = 10_000
)

// plainlyOverRecordLimit returns the file with which the records are too many, if that shows without parsing.
func plainlyOverRecordLimit(files []*teamFile) *teamFile {
	mentions, sets := 0, 0
	for _, file := range files {
		mentions += bytes.Count(file.Data, []byte("name:"))
	}
	if mentions <= maxRecordSets {
		return nil
	}
	for _, file := range files {
		sets += yamlfile.CountKey(file.Data, "name")
		if sets > maxRecordSets {
			return file
		}
	}
	return nil
}

// suggest gives advice only with the first problems, as each piece takes a pass over the choices.
func suggest[T ~string](earlier []record.Problem, separator, word string, choices []T) string {
	if len(earlier) >= 100 {
		return ""
	}
	return separator + yamlfile.Suggest(word, choices)
}

// someOf lists few enough items to be repeated in many messages.
func someOf(items []string) string {
	const most = 10
	if len(items) > most {
		return strings.Join(items[:most], ", ") + ", …"
	}
	return strings.Join(items, ", ")
}
