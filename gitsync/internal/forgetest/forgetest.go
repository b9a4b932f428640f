// Package forgetest is the conformance suite that every forge passes. It checks the contracts of gitsync.Forge, of the
// optional interfaces beside it, and of the webhook. What only one forge does is tested in that forge's package.
package forgetest

import (
	"context"
	"net/http"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
)

// Forge is all that the suite asks of a forge's client.
type Forge interface {
	gitsync.Forge
	gitsync.MergeLister
	gitsync.PullInspector
	gitsync.ReviewReader
	gitsync.Linker
}

// Secret reads a token or a webhook's secret.
type Secret = func(context.Context) (string, error)

// Client is what differs between the clients that the suite makes. None of its fields is empty.
type Client struct {
	Owner     string
	Token     Secret
	Transport http.RoundTripper
}

// Change describes a pull request to open. It has one commit, whose message is the title.
type Change struct {
	Title string
	// Files are the contents by path. Empty content deletes a file.
	Files map[string]string
	// Fork puts the head in another repository.
	Fork bool
	// Base is empty for the reconciled branch. Any other is a new branch, which Open makes at that branch's tip.
	Base string
}

// Driver does on a forge's server what people do there. Its methods end the test when they fail, and return once the
// server shows what they did. The server has one repository with no pull request yet. It must put at most two items on a
// page of a list, so that every list is paged.
type Driver interface {
	// Connect makes a client for the reconciled branch, as a process that has just started would.
	Connect(Client) Forge
	// Token returns the token that the server accepts.
	Token() string
	// Webhook is the forge's handler of deliveries.
	Webhook(secret Secret, wake func()) http.Handler
	// SetWebhook has later pushes and changes to pull requests delivered to url. It is called once.
	SetWebhook(url, secret string)

	// Open opens a pull request, and returns its number.
	Open(Change) int
	// Head returns an open pull request's latest commit.
	Head(number int) gitsync.Hash
	// Push adds a commit to a pull request, and returns it.
	Push(number int, files map[string]string) gitsync.Hash
	// Close closes a pull request without merging it.
	Close(number int)
	// MergeMethods names each way in which the forge can merge.
	MergeMethods() []string
	// Merge merges a pull request whose base has not moved since it was opened. It returns the base's new tip.
	Merge(number int, method string) gitsync.Hash
	// PushDirect commits to the reconciled branch without a pull request, and returns the commit.
	PushDirect(message string, files map[string]string) gitsync.Hash

	// AddComment comments as someone other than the token's account.
	AddComment(number int, body string)
	// Comments returns the stored bodies of all comments on a pull request, oldest first. It leaves out what the forge
	// itself notes there.
	Comments(number int) []string
	// DeleteComment deletes the comment at an index of Comments.
	DeleteComment(number, index int)
	// Status returns the latest status of that name on a pull request's head, or the zero Status.
	Status(number int, name string) gitsync.Status

	// Approve approves a pull request's head as "alice", "bob" or "carol", none of whom is its author.
	Approve(number int, user string)
	// Withdraw takes a user's approval back, or overrules it with a request for changes.
	Withdraw(number int, user string)
	// AddTeam makes a team of some of those users that the token can see, and returns its name for IsMember. It is
	// called once.
	AddTeam(members ...string) string
}

// Run checks a forge. The checks share the one server, which may take seconds to start, but each can run alone.
func Run(t *testing.T, driver Driver) {
	for _, check := range []struct {
		name string
		run  func(*suite)
	}{
		{"OpenPulls", checkOpenPulls},
		{"MergeMethods", checkMergeMethods},
		{"WhatIsNoMerge", checkWhatIsNoMerge},
		{"Contents", checkContents},
		{"CommentRoundTrip", checkCommentRoundTrip},
		{"OthersComments", checkOthersComments},
		{"ConcurrentComments", checkConcurrentComments},
		{"DeletedComment", checkDeletedComment},
		{"UnansweredComment", checkUnansweredComment},
		{"Statuses", checkStatuses},
		{"Approvals", checkApprovals},
		{"Teams", checkTeams},
		{"Failures", checkFailures},
		{"Webhook", checkWebhook},
	} {
		t.Run(check.name, func(t *testing.T) { check.run(&suite{T: t, Driver: driver}) })
	}
}
