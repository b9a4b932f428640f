package record

import (
	"errors"
	"fmt"
	"strings"
)

// parseResponsiblePerson reads an RP value: a mailbox, and the name of a TXT set that says more (RFC 1183).
func parseResponsiblePerson(text string, from origin) (string, error) {
	fields := strings.Fields(text)
	if len(fields) != 2 {
		return "", errors.New(`it takes a mailbox and a name, either of which may be "."`)
	}
	mailbox, err := parseMailbox(fields[0], from)
	if err != nil {
		return "", err
	}
	name, err := from.resolve(fields[1])
	if err != nil {
		return "", err
	}
	return mailbox + " " + name, nil
}

// parseMailbox reads a name whose first label is the local part of an address: jo\.lee.example.net is jo.lee@example.net.
func parseMailbox(text string, from origin) (string, error) {
	if text == "." || text == "@" {
		return from.resolve(text)
	}
	if strings.Contains(text, "@") {
		return "", errors.New(`a mailbox has "." in place of "@", and "\." for each dot before it`)
	}
	// Two letters stand in for each escaped dot, so that the first dot left is the end of the local part.
	masked, _, _ := strings.Cut(strings.ReplaceAll(text, `\.`, "xx"), ".")
	local, domain := strings.ToLower(text[:len(masked)]), text[len(masked):]
	length := len(local) - strings.Count(local, `\.`)
	if strings.Trim(strings.ToLower(masked), "abcdefghijklmnopqrstuvwxyz0123456789-_+") != "" || len(local) != len(masked) || length == 0 {
		return "", fmt.Errorf(`%.70q: the first label of a mailbox takes letters, digits, "-", "_", "+" and "\."`, text)
	}
	if length > maxLabelLength {
		return "", fmt.Errorf("the first label of the mailbox has %d characters; DNS allows %d", length, maxLabelLength)
	}
	resolved, err := from.resolve(strings.Repeat("x", length) + domain)
	if err != nil {
		return "", err
	}
	return local + resolved[length:], nil
}
