package githubtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Comment is a comment on a pull request. Body includes any hidden tag.
type Comment struct {
	ID     int64
	Pull   int
	Author string
	Body   string
	Edits  int
}

// Comments returns a pull request's comments, oldest first.
func (s *Server) Comments(number int) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.comments), func(c Comment) bool { return c.Pull != number })
}

// AddComment comments as anyone, and returns the comment's id.
func (s *Server) AddComment(number int, author, body string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addComment(number, author, body).ID
}

// DeleteComment deletes a comment, as a maintainer may.
func (s *Server) DeleteComment(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.comments = slices.DeleteFunc(s.comments, func(c Comment) bool { return c.ID == id })
}

// SetLocked locks a pull request's conversation, so that the API refuses to create or edit its comments, or unlocks it.
func (s *Server) SetLocked(number int, locked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.pull(number); p != nil {
		p.locked = locked
	}
}

func (s *Server) isLocked(number int) bool {
	p := s.pull(number)
	return p != nil && p.locked
}

func refuseLocked() (int, any) {
	return refuse(http.StatusForbidden, "Unable to create comment because issue is locked.")
}

func (s *Server) addComment(number int, author, body string) Comment {
	if p := s.pull(number); p != nil {
		p.updatedAt = time.Now()
	}
	s.lastComment++
	c := Comment{ID: s.lastComment, Pull: number, Author: author, Body: body}
	s.comments = append(s.comments, c)
	return c
}

func (c Comment) json() object {
	return object{"id": c.ID, "body": c.Body, "user": object{"login": c.Author}}
}

func (s *Server) commentIndex(c call) int {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64)
	return slices.IndexFunc(s.comments, func(c Comment) bool { return c.ID == id })
}

// getComments serves both issues/N/comments and issues/comments/ID, which a ServeMux cannot tell apart.
func (s *Server) getComments(c call) (int, any) {
	if i := s.commentIndex(c); i >= 0 && c.PathValue("number") == "comments" {
		return http.StatusOK, s.comments[i].json()
	}
	number, _ := strconv.Atoi(c.PathValue("number"))
	if s.pull(number) == nil || c.PathValue("id") != "comments" {
		return notFound()
	}
	var items []object
	for _, comment := range s.comments {
		if comment.Pull == number {
			items = append(items, comment.json())
		}
	}
	return http.StatusOK, s.page(c, items)
}

func readBody(c call) (body string, ok bool) {
	var in struct{ Body string }
	err := json.NewDecoder(c.Body).Decode(&in)
	body = strings.TrimSpace(in.Body)
	return body, err == nil && body != "" && len(in.Body) <= 65536
}

func badBody() (int, any) {
	return refuse(http.StatusUnprocessableEntity, "Body is blank or too long (maximum is 65536 characters)")
}

func (s *Server) createComment(c call) (int, any) {
	number, _ := strconv.Atoi(c.PathValue("number"))
	if s.pull(number) == nil {
		return notFound()
	}
	if s.isLocked(number) {
		return refuseLocked()
	}
	body, ok := readBody(c)
	if !ok {
		return badBody()
	}
	return http.StatusCreated, s.addComment(number, c.login, body).json()
}

// editComment lets a writer edit anyone's comment, as GitHub does.
func (s *Server) editComment(c call) (int, any) {
	i := s.commentIndex(c)
	if i < 0 {
		return notFound()
	}
	if s.isLocked(s.comments[i].Pull) {
		return refuseLocked()
	}
	body, ok := readBody(c)
	if !ok {
		return badBody()
	}
	s.comments[i].Body = body
	s.comments[i].Edits++
	return http.StatusOK, s.comments[i].json()
}

func (s *Server) deleteComment(c call) (int, any) {
	i := s.commentIndex(c)
	if i < 0 {
		return notFound()
	}
	s.comments = slices.Delete(s.comments, i, i+1)
	return http.StatusNoContent, nil
}
