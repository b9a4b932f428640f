package powerdns

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

// PowerDNS 4 has names for the parameters of RFC 9460. It knows dohpath and ohttp only as key7 and key8.

// binding spells an HTTPS or SVCB value as PowerDNS prints it. The error is worded for provider.Limits.Rule.
func binding(rr *dns.SVCB) (string, error) {
	text := fmt.Sprintf("%d %s", rr.Priority, rr.Target)
	byKey := func(a, b dns.SVCBKeyValue) int { return cmp.Compare(a.Key(), b.Key()) }
	for _, parameter := range slices.SortedFunc(slices.Values(rr.Value), byKey) {
		text += " " + keyText(parameter.Key())
		if parameter.Key() == dns.SVCB_NO_DEFAULT_ALPN {
			continue
		}
		value, err := parameterText(parameter)
		if err != nil {
			return "", err
		}
		text += "=" + value
	}
	return text, nil
}

func keyText(key dns.SVCBKey) string {
	if key > dns.SVCB_IPV6HINT {
		return "key" + strconv.Itoa(int(key))
	}
	return key.String()
}

func parameterText(parameter dns.SVCBKeyValue) (string, error) {
	var items []string
	switch parameter := parameter.(type) {
	case *dns.SVCBMandatory:
		for _, key := range parameter.Code {
			items = append(items, keyText(key))
		}
	case *dns.SVCBAlpn:
		if strings.ContainsAny(parameter.String(), `\()`) {
			return "", errors.New("takes no protocol in alpn that has a parenthesis or needs a backslash")
		}
		items = parameter.Alpn
	case *dns.SVCBIPv6Hint:
		for _, address := range parameter.Hint {
			items = append(items, hintText(address))
		}
	case *dns.SVCBPort, *dns.SVCBIPv4Hint:
		return parameter.String(), nil
	case *dns.SVCBLocal:
		return dataText(parameter.Key(), parameter.Data)
	case *dns.SVCBDoHPath:
		return dataText(parameter.Key(), []byte(parameter.Template))
	default:
		return `"` + parameter.String() + `"`, nil
	}
	return strings.Join(items, ","), nil
}

// hintText spells an IPv6 address as the C library does, which ends one with 96 leading zero bits in dotted form.
func hintText(address net.IP) string {
	if [12]byte(address) == [12]byte{} && address[12]|address[13] != 0 {
		return "::" + address[12:].String()
	}
	return address.String()
}

// dataText spells the data of a parameter that PowerDNS has no name for.
func dataText(key dns.SVCBKey, data []byte) (string, error) {
	if bytes.ContainsAny(data, ";()") {
		// It prints these bare, and then cannot read them.
		return "", fmt.Errorf("takes no semicolon or parenthesis in the parameter %s", key)
	}
	var text strings.Builder
	for chunk := range slices.Chunk(data, 255) {
		quoted := record.QuoteText(string(chunk))
		text.WriteString(quoted[1 : len(quoted)-1])
	}
	return `"` + text.String() + `"`, nil
}

// hasNumberedKey reports whether a canonical value has dohpath or ohttp. Within a parameter's own value, a quote
// would have a backslash before it.
func hasNumberedKey(value string) bool {
	return strings.Contains(value, ` dohpath="`) || strings.Contains(value, ` ohttp="`)
}
