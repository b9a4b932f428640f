package notify

import (
	"fmt"
	"strings"
	"unicode"
)

// defuse replaces what chat systems act on even within a code span. Slack reads <!channel> and <url|label> anywhere,
// Discord and Mattermost read @everyone, and all of them turn a URL into a link.
var defuse = strings.NewReplacer("`", "'", "<", "‹", ">", "›", "@", "＠", "&", "＆", "://", "[:]//")

// literal shows text that someone else may have chosen, such as a name, a reason or a provider's error. It is cut short
// and put in a code span, where Markdown means nothing.
func literal(text string) string {
	const maxRunes = 300
	text = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
	if runes := []rune(text); len(runes) > maxRunes {
		text = string(runes[:maxRunes]) + "..."
	}
	return "`" + defuse.Replace(text) + "`"
}

// list shows the first few of such texts.
func list(texts []string) string {
	const maxListed = 5
	var shown []string
	for _, text := range texts[:min(len(texts), maxListed)] {
		shown = append(shown, literal(text))
	}
	if len(texts) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(texts)-maxListed)
	}
	return strings.Join(shown, ", ")
}
