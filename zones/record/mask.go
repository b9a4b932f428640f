package record

import "strings"

// MaskName puts mask in the place of each mention of a name in a text. A mention consists of whole labels, so
// "a.org" is mentioned in "www.a.org." and in "mailto:x@a.org", but not in "beta.org".
func MaskName(text, name, mask string) string {
	inLabel := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c == '-' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
	}
	if name == "" || !strings.Contains(text, name) {
		return text
	}
	var masked strings.Builder
	for i := 0; i < len(text); {
		if strings.HasPrefix(text[i:], name) && !inLabel(i-1) && !inLabel(i+len(name)) {
			masked.WriteString(mask)
			i += len(name)
		} else {
			masked.WriteByte(text[i])
			i++
		}
	}
	return masked.String()
}
