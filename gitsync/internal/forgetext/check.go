package forgetext

import (
	"errors"
	"fmt"
	"regexp"
)

const (
	maxOwner = 100
	maxText  = 65100
)

var (
	repositoryPattern = regexp.MustCompile(`^([\w-][\w.-]*)/(\.*[\w-][\w.-]*)$`)
	hashPattern       = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// CheckNames checks what every forge is told, and splits the repository into parts that are safe in a
// path. The repository is never quoted: a wrong one may contain a password.
func CheckNames(repository, branch, owner string) (org, repo string, err error) {
	name := repositoryPattern.FindStringSubmatch(repository)
	switch {
	case name == nil:
		return "", "", errors.New("the repository must be owner/name, such as acme/dns")
	case branch == "":
		return "", "", errors.New("the branch is missing")
	case owner == "" || len(owner) > maxOwner:
		return "", "", fmt.Errorf("the owner must have 1 to %d bytes", maxOwner)
	}
	return name[1], name[2], nil
}

// CheckHash refuses all but a full commit id.
func CheckHash[S ~string](commit S) error {
	if !hashPattern.MatchString(string(commit)) {
		return fmt.Errorf("%.70q is not a commit id", string(commit))
	}
	return nil
}

// CheckText refuses a text that is too long for a comment.
func CheckText(text string) error {
	if len(text) > maxText {
		return fmt.Errorf("the text has %d bytes, and the limit is %d", len(text), maxText)
	}
	return nil
}
