package yamlfile

import (
	"fmt"
	"strings"
)

// Suggest advises on a word that is not among the choices: the nearest one, or else the list.
func Suggest[T ~string](word string, choices []T) string {
	const maxListed = 20
	effort := 1 << 20 // in pairs of letters compared
	word = strings.ToLower(word[:min(len(word), 256)])
	nearest, best := T(""), min(2, 1+len(word)/5)+1
	for _, choice := range choices {
		if gap := len(word) - len(choice); gap > 2 || gap < -2 {
			continue
		}
		effort -= len(word) * len(choice)
		if effort < 0 {
			break
		}
		if d := editDistance(word, strings.ToLower(string(choice))); d < best {
			nearest, best = choice, d
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(choices) == 0:
		return "there is none to choose from"
	}
	var listed []string
	for _, choice := range choices[:min(len(choices), maxListed)] {
		listed = append(listed, string(choice))
	}
	if len(choices) > maxListed {
		listed = append(listed, "…")
	}
	return "use one of " + strings.Join(listed, ", ")
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

func quote(text string) string { return fmt.Sprintf("%.60q", text) }
