package record

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miekg/dns"
)

// laterKeys names the parameters that older servers know only by number, and miekg/dns only by name.
var laterKeys = map[string]string{"key7": "dohpath", "key8": "ohttp"}

func keyName(key string) string {
	if name, ok := laterKeys[key]; ok {
		return name
	}
	return key
}

// respellParameters checks the parameters of an HTTPS or SVCB value, and spells them as miekg/dns takes them.
func respellParameters(fields []string) ([]string, error) {
	fields = slices.Clone(fields)
	for i := 2; i < len(fields); i++ {
		key, value, _ := strings.Cut(fields[i], "=")
		key = keyName(key)
		if isQuoted(value) {
			value = value[1 : len(value)-1]
		}
		switch {
		case strings.Contains(dropEscaped.Replace(value), `"`):
			return nil, fmt.Errorf("the quotes must wrap the whole value of %.40s", key)
		case strings.HasSuffix(value, ",") && slices.Contains([]string{"mandatory", "ipv4hint", "ipv6hint"}, key):
			return nil, fmt.Errorf("the list of %s ends in a comma", key)
		case value == "" && key == "mandatory":
			return nil, errors.New("mandatory names no parameter")
		case key == "mandatory":
			keys := strings.Split(value, ",")
			for k := range keys {
				keys[k] = keyName(keys[k])
			}
			value = strings.Join(keys, ",")
		case key == "ech":
			if value == "" || checkBase64(value) != nil {
				return nil, errors.New("ech is not base64, or a piece of it is missing")
			}
		}
		fields[i] = key + `="` + value + `"`
	}
	return fields, nil
}

// A DoH path is a URI template (RFC 6570) that starts with "/" and has the variable dns (RFC 9461, section 5).
var (
	templateForm = func() *regexp.Regexp {
		const variable = `\w+(\*|:[1-9]\d{0,3})?`
		return regexp.MustCompile(`^/([^\x00-\x20\x7f"'%<>\\^` + "`" + `{|}]|%[[:xdigit:]]{2}|\{[+#./;?&]?` + variable + `(,` + variable + `)*\})*$`)
	}()
	dnsVariable = regexp.MustCompile(`\{[+#./;?&]?([^}]*,)?dns[*:,}]`)
)

func checkDoHPath(rr *dns.SVCB) error {
	for _, parameter := range rr.Value {
		path, ok := parameter.(*dns.SVCBDoHPath)
		if ok && (!utf8.ValidString(path.Template) || !templateForm.MatchString(path.Template) || !dnsVariable.MatchString(path.Template)) {
			return errors.New("dohpath takes a URI template with the variable dns, such as /dns-query{?dns}")
		}
	}
	return nil
}

func checkService(rr *dns.SVCB) error {
	if rr.Priority == 0 && len(rr.Value) > 0 {
		return errors.New("priority 0 makes it an alias, which takes no parameters")
	}
	present := map[dns.SVCBKey]bool{}
	var mandatory []dns.SVCBKey
	for _, parameter := range rr.Value {
		present[parameter.Key()] = true
		switch parameter := parameter.(type) {
		case *dns.SVCBMandatory:
			mandatory = parameter.Code
		case *dns.SVCBAlpn:
			if len(parameter.Alpn) == 0 {
				return errors.New("alpn names no protocol")
			}
		}
	}
	if present[dns.SVCB_NO_DEFAULT_ALPN] && !present[dns.SVCB_ALPN] {
		return errors.New("no-default-alpn needs alpn")
	}
	for i, key := range mandatory {
		if !present[key] || key == dns.SVCB_MANDATORY || slices.Contains(mandatory[:i], key) {
			return errors.New("mandatory must list other parameters of this value, each once")
		}
	}
	return nil
}
