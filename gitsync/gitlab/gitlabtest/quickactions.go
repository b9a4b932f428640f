package gitlabtest

import (
	"regexp"
	"slices"
	"strings"
)

// QuickAction is a command that a note of Bot's has run.
type QuickAction struct {
	Pull int
	// Command is its name in lower case, without the slash.
	Command string
}

// commandLine matches a line that is a quick action. GitLab knows some dozens; any word counts here.
var commandLine = regexp.MustCompile(`^/(\w+)(?: .*|\s*)$`)

// QuickActions lists the commands that were found in the notes that came through the API. /merge, /approve and /close have had
// their effect.
func (s *Server) QuickActions() []QuickAction {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.actions)
}

// extractCommands cuts the commands out of a note, after dropping its carriage returns, and trims its end. A line that starts with
// three backticks opens a code block, and the next line of exactly three closes it, however long the opening fence was. A block
// that is never closed protects nothing.
func extractCommands(body string) (rest string, commands []string) {
	const fence = "```"
	lines := strings.Split(strings.ReplaceAll(body, "\r", ""), "\n")
	var kept []string
	endOfBlock := -1
	for i, line := range lines {
		if i > endOfBlock && strings.HasPrefix(line, fence) {
			endOfBlock = i + 1 + slices.Index(lines[i+1:], fence)
		}
		if match := commandLine.FindStringSubmatch(line); match != nil && i > endOfBlock {
			commands = append(commands, strings.ToLower(match[1]))
			continue
		}
		kept = append(kept, line)
	}
	return strings.TrimRight(strings.Join(kept, "\n"), " \t\n\v\f"), commands
}

func (s *Server) runCommand(r *request, command string) {
	s.actions = append(s.actions, QuickAction{Pull: r.number, Command: command})
	if r.state != opened {
		return
	}
	// GitLab stores the note also if a command cannot be carried out.
	switch command {
	case "merge":
		_, _ = s.merge(r, MergeCommit)
	case "approve":
		_ = s.approve(r, Bot)
	case "close":
		r.state, r.updatedAt = closed, s.tick()
	}
}
