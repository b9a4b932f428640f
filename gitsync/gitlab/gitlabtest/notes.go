package gitlabtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const maxNoteCharacters = 1_000_000

// Comment is a note on a merge request. Body is as stored, with any hidden tag.
type Comment struct {
	ID     int64
	Pull   int
	Author string
	Body   string
	Edits  int
}

type note struct {
	Comment
	// hidden is true if Bot may not read the note.
	system, hidden bool
	createdAt      time.Time
}

// Comments returns a merge request's notes, oldest first, without the system notes.
func (s *Server) Comments(number int) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	var comments []Comment
	for _, n := range s.notes {
		if n.Pull == number && !n.system {
			comments = append(comments, n.Comment)
		}
	}
	return comments
}

// AddComment stores a note by anyone as it is, and returns its id. That is 0 if there is no such merge request.
func (s *Server) AddComment(number int, author, body string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.request(number)
	if r == nil {
		return 0
	}
	return s.addNote(r, author, body).ID
}

// AddHiddenNote adds a system note that Bot may not read, as a mention in a confidential issue does.
func (s *Server) AddHiddenNote(number int) error {
	return s.change(number, func(r *request) error {
		n := s.addNote(r, Author, "mentioned in issue #1")
		n.system, n.hidden = true, true
		return nil
	})
}

// RefuseNotes has a merge request take no new note through the API, as one does that has reached GitLab's limit of notes.
func (s *Server) RefuseNotes(number int) error {
	return s.change(number, func(r *request) error {
		r.refusesNotes = true
		return nil
	})
}

// DeleteComment deletes a note, as a maintainer may.
func (s *Server) DeleteComment(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = slices.DeleteFunc(s.notes, func(n *note) bool { return n.ID == id })
}

func (s *Server) addNote(r *request, author, body string) *note {
	n := &note{Comment: Comment{ID: s.newID(), Pull: r.number, Author: author, Body: body}, createdAt: s.tick()}
	s.notes = append(s.notes, n)
	s.touch(r)
	return n
}

func (s *Server) addSystemNote(r *request, author, body string) {
	s.addNote(r, author, body).system = true
}

func (s *Server) noteJSON(n *note) object {
	return object{"id": n.ID, "body": n.Body, "author": s.userJSON(n.Author), "system": n.system, "created_at": timestamp(n.createdAt)}
}

// listNotes drops the hidden notes after it has cut out the page, so a short page need not be the last.
func (s *Server) listNotes(c call, r *request) (int, any) {
	var items []object
	for _, n := range s.notes {
		switch {
		case n.Pull != r.number:
		case n.hidden:
			items = append(items, nil)
		default:
			items = append(items, s.noteJSON(n))
		}
	}
	return http.StatusOK, slices.DeleteFunc(s.page(c, c.sorted(items)), func(item object) bool { return item == nil })
}

// readNote runs the quick actions in a body that was sent, and returns what is left to store. It returns false if that is
// nothing, or cannot be stored.
func (s *Server) readNote(c call, r *request) (body string, ok bool) {
	var in struct{ Body string }
	err := json.NewDecoder(c.Body).Decode(&in)
	if err != nil || strings.Contains(in.Body, "\x00") || utf8.RuneCountInString(in.Body) > maxNoteCharacters {
		return "", false
	}
	body, commands := extractCommands(in.Body)
	for _, command := range commands {
		s.runCommand(r, command)
	}
	return body, body != ""
}

func badNote() (int, any) {
	return http.StatusBadRequest, object{"message": object{"note": []string{"is blank, too long or invalid"}}}
}

func (s *Server) createNote(c call, r *request) (int, any) {
	if r.refusesNotes {
		return badNote()
	}
	body, ok := s.readNote(c, r)
	if !ok {
		return badNote()
	}
	return http.StatusCreated, s.noteJSON(s.addNote(r, Bot, body))
}

// withOwnNote serves a change to a note, which only its author may make.
func (s *Server) withOwnNote(c call, r *request, change func(*note) (int, any)) (int, any) {
	i := slices.IndexFunc(s.notes, func(n *note) bool { return n.ID == c.id() && n.Pull == r.number })
	switch {
	case i < 0:
		return notFound("Note")
	case s.notes[i].Author != Bot || s.notes[i].system:
		return refuse(http.StatusForbidden, "403 Forbidden")
	}
	return change(s.notes[i])
}

func (s *Server) editNote(c call, r *request) (int, any) {
	return s.withOwnNote(c, r, func(n *note) (int, any) {
		body, ok := s.readNote(c, r)
		if !ok {
			return badNote()
		}
		n.Body = body
		n.Edits++
		s.touch(r)
		return http.StatusOK, s.noteJSON(n)
	})
}

func (s *Server) deleteNote(c call, r *request) (int, any) {
	return s.withOwnNote(c, r, func(n *note) (int, any) {
		s.notes = slices.DeleteFunc(s.notes, func(other *note) bool { return other == n })
		return http.StatusNoContent, nil
	})
}
