package forgehttp

import (
	"net/url"
	"strings"
)

// HomePage cleans the address that a forge gives for a repository's page. It drops any user, query and fragment, and
// returns false unless the address is http or https.
func HomePage(address string) (home string, ok bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return "", false
	}
	clean := url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: strings.TrimRight(parsed.Path, "/")}
	return clean.String(), true
}
