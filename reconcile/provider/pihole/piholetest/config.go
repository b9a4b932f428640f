package piholetest

import (
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

const maxPayload = 64<<10 - 2

func (s *Server) getConfig(w http.ResponseWriter, _ *http.Request) {
	dns := object{"upstreams": []string{"192.0.2.9"}, "hosts": s.hosts, "cnameRecords": s.cnames, "port": 53}
	standin.Reply(w, http.StatusOK, object{"config": object{"dns": dns}, "took": 0.003})
}

func (s *Server) patchConfig(w http.ResponseWriter, r *http.Request) {
	if s.sessions[sessionOf(r)] && !s.settings.AppSudo {
		refuse(w, http.StatusForbidden, "forbidden", "Unable to change configuration (read-only)",
			"The current app session is not allowed to modify Pi-hole config settings (webserver.api.app_sudo is false)")
		return
	}
	var body struct {
		Config struct {
			DNS struct {
				Hosts  []string `json:"hosts"`
				CNAMEs []string `json:"cnameRecords"`
			} `json:"dns"`
		} `json:"config"`
	}
	if r.ContentLength > maxPayload || !standin.Decode(r, &body) {
		refuse(w, http.StatusBadRequest, "bad_request", "No request body data", nil)
		return
	}
	hosts, cnames := body.Config.DNS.Hosts, body.Config.DNS.CNAMEs
	newHosts, newCNAMEs := hosts != nil && !slices.Equal(hosts, s.hosts), cnames != nil && !slices.Equal(cnames, s.cnames)
	if newHosts && !s.takes(w, "dns.hosts", checkHosts(hosts)) || newCNAMEs && !s.takes(w, "dns.cnameRecords", checkCNAMEs(cnames)) {
		return
	}
	if newHosts {
		s.hosts = hosts
	}
	for i, line := range s.hosts {
		s.hosts[i] = strings.Join(strings.Fields(line), " ")
	}
	if newCNAMEs {
		s.cnames, s.down = cnames, s.settings.Downtime
		s.restarts++
	}
	s.getConfig(w, r)
}

// takes reports whether a setting may have its new value, and answers if not.
func (s *Server) takes(w http.ResponseWriter, key string, invalid error) bool {
	switch {
	case slices.Contains(s.settings.FromEnvironment, key):
		refuse(w, http.StatusBadRequest, "bad_request", "Config items set via environment variables cannot be changed via the API", key)
	case invalid != nil:
		refuse(w, http.StatusBadRequest, "bad_request", "Config item validation failed", key+invalid.Error())
	default:
		return true
	}
	return false
}

var validDomain = regexp.MustCompile(`^([\w-]{1,63}\.)*[\w-]{1,63}\.?$`)

func checkHosts(lines []string) error {
	for i, line := range lines {
		content, _, _ := strings.Cut(line, " #")
		fields := strings.Fields(content)
		if len(fields) < 2 {
			return fmt.Errorf("[%d]: entry does not have at least one hostname (%q)", i, line)
		}
		if _, err := netip.ParseAddr(fields[0]); err != nil {
			return fmt.Errorf("[%d]: neither a valid IPv4 nor IPv6 address (%q)", i, fields[0])
		}
		for _, name := range fields[1:] {
			if !validDomain.MatchString(name) {
				return fmt.Errorf("[%d]: invalid hostname (%q)", i, name)
			}
		}
	}
	return nil
}

// checkCNAMEs also has the checks of dnsmasq, with which Pi-hole tests a new configuration.
func checkCNAMEs(lines []string) error {
	targets := map[string]string{}
	for i, line := range lines {
		fields := strings.Split(strings.ToLower(strings.ReplaceAll(line, " ", "")), ",")
		if len(fields) < 2 || slices.Contains(fields, "") {
			return fmt.Errorf("[%d]: not a valid CNAME definition", i)
		}
		if _, err := strconv.Atoi(fields[len(fields)-1]); err == nil && len(fields) > 2 {
			fields = fields[:len(fields)-1]
		}
		for _, name := range fields[:len(fields)-1] {
			if targets[name] != "" {
				return fmt.Errorf("[%d]: duplicate CNAME", i)
			}
			targets[name] = fields[len(fields)-1]
		}
	}
	for start := range targets {
		for name, hops := start, 0; name != ""; name, hops = targets[name], hops+1 {
			if hops > len(targets) {
				return fmt.Errorf(": CNAME loop involving %s", start)
			}
		}
	}
	return nil
}
