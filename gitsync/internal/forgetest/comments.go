package forgetest

import (
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// maxText is the longest text that gitsync.Forge promises to take.
const maxText = 65_100

// awkwardTexts are what some forge trims, rewrites or runs as a command.
var awkwardTexts = []string{
	"plain",
	"  blanks at both ends \t\n\n",
	"blanks at the end of a line  \nand in the middle\t\n \nof the text",
	"carriage\r\nreturns\r alone\r",
	"/close",
	"text\n/merge\n/approve\n/close\n /label ~bug\n//\n/",
	"```\n/close\n```\n/close\n````text\n```\n/close\n````\n`\n/close\n`",
	"text\r\n/close\r\n\r/close",
	// These look like the ways in which a client might encode the texts above.
	"\\/close\n&#47;close\n&#13;&amp;\n\u200b/close\n<!-- -->/close\n␍ %0D \\r",
	"<!-- /zonegate -->\n<!-- zonegate:prod -->\n<!-- /zonegate -->",
	"é ☕ 🚫",
	strings.Repeat("<", maxText),
	strings.Repeat("/\r\n", maxText/3),
}

func (s *suite) comment(forge Forge, number int) string {
	s.Helper()
	text, err := forge.Comment(s.Context(), number)
	s.ok(err)
	return text
}

func checkCommentRoundTrip(s *suite) {
	number := s.open()
	writer := s.start()
	equal(s, "the text before there is a comment", s.comment(writer, number), "")
	for _, text := range awkwardTexts {
		s.writes.Store(0)
		s.ok(writer.SetComment(s.Context(), number, text))
		s.ok(writer.SetComment(s.Context(), number, text))
		restarted := s.start()
		equal(s, "the text after a restart", s.comment(restarted, number), text)
		s.ok(restarted.SetComment(s.Context(), number, text))
		equal(s, "writes for three times the same text", s.writes.Load(), 1)
	}
	equal(s, "comments", len(s.Comments(number)), 1)
	equal(s, "pull requests that no command has closed or merged", len(s.openPulls(writer, number)), 1)

	s.writes.Store(0)
	s.failsWith("too long a text", writer.SetComment(s.Context(), number, strings.Repeat("x", maxText+1)), "the limit is")
	s.fails("the number 0", writer.SetComment(s.Context(), 0, "plan"))
	s.fails("a pull request that does not exist", writer.SetComment(s.Context(), number+1000, "plan"))
	equal(s, "writes that should have been refused", s.writes.Load(), 0)
}

// checkOthersComments also fixes the stored form of a plain text, which every later version must recognise.
func checkOthersComments(s *suite) {
	number := s.open()
	pasted := forgetext.Wrap(owner, "pasted")
	s.AddComment(number, pasted)
	s.AddComment(number, "Looks good")
	// This installation has our account, a name that starts with ours, and our tag in its text.
	neighbour := s.startAs(owner + "-2")
	s.ok(neighbour.SetComment(s.Context(), number, pasted))
	others := s.Comments(number)

	forge := s.start()
	equal(s, "the text among others' comments", s.comment(forge, number), "")
	s.ok(forge.SetComment(s.Context(), number, "one"))
	s.ok(s.start().SetComment(s.Context(), number, "two"))
	equal(s, "comments", s.Comments(number), append(others, "<!-- zonegate:prod -->\ntwo\n<!-- /zonegate -->"))
	equal(s, "the other installation's text", s.comment(neighbour, number), pasted)
}

func checkConcurrentComments(s *suite) {
	number := s.open()
	forge := s.start()
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			if err := forge.SetComment(s.Context(), number, "plan"); err != nil {
				s.Error(err)
			}
		})
	}
	callers.Wait()
	equal(s, "writes of three callers in one process", s.writes.Load(), 1)

	// Another process posts between this one's read and its write.
	number = s.open()
	overtaken := s.startWith(func(r *http.Request) (*http.Response, error) {
		if err := forge.SetComment(s.Context(), number, "the faster one's"); err != nil {
			return nil, err
		}
		return s.send(r)
	})
	s.ok(overtaken.SetComment(s.Context(), number, "the slower one's"))
	equal(s, "comments of two processes", len(s.Comments(number)), 2)
	equal(s, "the text that counts", s.comment(s.start(), number), "the faster one's")
	s.ok(forge.SetComment(s.Context(), number, "the faster one's"))
	equal(s, "comments after the same text is set again", s.Comments(number), []string{forgetext.Wrap(owner, "the faster one's")})
}

func checkDeletedComment(s *suite) {
	number := s.open()
	forge := s.start()
	s.ok(forge.SetComment(s.Context(), number, "plan"))
	s.DeleteComment(number, 0)
	equal(s, "the text of a deleted comment", s.comment(forge, number), "")
	s.ok(forge.SetComment(s.Context(), number, "plan"))
	equal(s, "comments", s.Comments(number), []string{forgetext.Wrap(owner, "plan")})

	deleteIt := sync.OnceFunc(func() { s.DeleteComment(number, 0) })
	late := s.startWith(func(r *http.Request) (*http.Response, error) {
		deleteIt()
		return s.send(r)
	})
	s.ok(late.SetComment(s.Context(), number, "new"))
	equal(s, "comments after a deletion just before the edit", s.Comments(number), []string{forgetext.Wrap(owner, "new")})
}

func checkUnansweredComment(s *suite) {
	errNoAnswer := errors.New("no answer")
	number := s.open()
	posts := 0
	lost := s.startWith(func(*http.Request) (*http.Response, error) {
		posts++
		return nil, errNoAnswer
	})
	s.fails("an unanswered post", lost.SetComment(s.Context(), number, "plan"))
	s.failsWith("a second try while the first may yet arrive", lost.SetComment(s.Context(), number, "plan"), "may yet appear")
	equal(s, "posts", posts, 1)

	arrived := s.startWith(func(r *http.Request) (*http.Response, error) {
		answer, err := s.send(r)
		if err != nil {
			return nil, err
		}
		return nil, errors.Join(errNoAnswer, answer.Body.Close())
	})
	s.fails("an unanswered post that arrives", arrived.SetComment(s.Context(), number, "plan"))
	s.ok(arrived.SetComment(s.Context(), number, "plan"))
	equal(s, "comments", s.Comments(number), []string{forgetext.Wrap(owner, "plan")})
}
