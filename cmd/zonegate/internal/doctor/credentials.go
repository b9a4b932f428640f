package doctor

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
)

type unreadableCredential struct {
	config.Credential
	err error
}

// readCredentials reads each credential, and returns those that cannot be read. That also makes the redactor know all the others.
func (e *exam) readCredentials(ctx context.Context) []unreadableCredential {
	all := concurrently(e.Config.Credentials, func(credential config.Credential) unreadableCredential {
		_, err := within(ctx, e.Timeout, credential.Read)
		return unreadableCredential{Credential: credential, err: err}
	})
	return slices.DeleteFunc(all, func(credential unreadableCredential) bool { return credential.err == nil })
}

func (e *exam) checkCredentials() []Line {
	about := Topic{Check: Credentials}
	var lines []Line
	for _, credential := range e.unreadable() {
		lines = append(lines, about.failed("%v", credential.err).fix("%s", credentialFix(credential)))
	}
	if len(lines) > 0 || len(e.Config.Credentials) == 0 {
		return lines
	}
	var keys []string
	for _, credential := range e.Config.Credentials {
		keys = append(keys, credential.Key)
	}
	return []Line{about.ok("found %s", some(keys))}
}

func credentialFix(credential unreadableCredential) string {
	switch {
	case credential.Place == config.InEnv:
		return "Set that environment variable to the value of " + credential.Key + "."
	case credential.Place == config.InFile:
		return "Put the value of " + credential.Key + " in that file, and let Zonegate's user read it. In a pod, add it to the Secret that is mounted there."
	case apierrors.IsForbidden(credential.err):
		return "Give Zonegate's account the right to get that Secret."
	}
	return "Check that the cluster can be reached, and that the Secret has the value of " + credential.Key + " under that key."
}

// lacks returns the key of a credential that is needed and cannot be read, or "" if there is none.
func (e *exam) lacks(needed func(config.Credential) bool) string {
	for _, credential := range e.unreadable() {
		if needed(credential.Credential) {
			return credential.Key
		}
	}
	return ""
}

func isForgeCredential(credential config.Credential) bool {
	return credential.Key == "forge.token" || credential.Key == "forge.app.privateKey"
}

func isGitCredential(credential config.Credential) bool {
	return credential.Key == "git.token" || credential.Key == "git.sshKey"
}
