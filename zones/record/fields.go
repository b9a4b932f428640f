package record

import "errors"

// splitFields cuts zone-file text at blanks and parentheses, as BIND does. Each field keeps its quotes and escapes.
func splitFields(text string) ([]string, error) {
	var fields []string
	start, depth, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i == len(text)-1:
			return nil, errors.New(`it ends in a backslash; a backslash is written \\`)
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ';':
			return nil, errComment
		case c == ' ' || c == '\t' || c == '(' || c == ')':
			if i > start {
				fields = append(fields, text[start:i])
			}
			start = i + 1
			switch c {
			case '(':
				depth++
			case ')':
				depth--
			}
			if depth < 0 {
				return nil, errors.New(`a ")" outside quotes closes nothing`)
			}
		}
	}
	switch {
	case quoted:
		return nil, errors.New("a quote is not closed")
	case depth > 0:
		return nil, errors.New(`a "(" outside quotes is not closed`)
	case start < len(text):
		fields = append(fields, text[start:])
	}
	return fields, nil
}
