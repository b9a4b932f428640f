package lint

import (
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const escapedSemicolon = `has "\;", which is published with its backslash; write ";"`

// checkRecord returns the warnings that need nothing but the record itself.
func checkRecord(zone *zones.Zone, rec *zones.Record) []record.Problem {
	problems := checkDoubled(zone, rec)
	switch rec.Type {
	case record.TXT, record.SPF:
		problems = append(problems, checkText(zone, rec)...)
	case record.CAA:
		problems = append(problems, checkCAA(zone, rec)...)
	case record.PTR:
		problems = append(problems, checkPTR(zone, rec)...)
	}
	return unsilenced(rec, problems)
}

func checkText(zone *zones.Zone, rec *zones.Record) []record.Problem {
	problems := slices.Concat(checkSPF(zone, rec), checkDMARC(zone, rec), checkDKIM(zone, rec))
	isEscaped := func(text string) bool { return strings.Contains(text, `\;`) }
	told := slices.ContainsFunc(problems, func(p record.Problem) bool { return isEscaped(p.Message) })
	if !told && slices.ContainsFunc(rec.Values, isEscaped) {
		problems = append(problems, warn(zone, rec, record.CodeTXTEscape, "%s %s", rec.Key(), escapedSemicolon))
	}
	return problems
}

func unsilenced(rec *zones.Record, problems []record.Problem) []record.Problem {
	return slices.DeleteFunc(problems, func(p record.Problem) bool { return silenced(rec, p.Code) })
}

// privateWarning is given once for each provider, so that a pull request that adds a provider brings a new one.
func privateWarning(zone *zones.Zone, rec *zones.Record, provider string) record.Problem {
	return warn(zone, rec, record.CodePrivateAddress,
		"%s publishes the private address %s at %s, which is public; limit it to an internal provider with \"providers\"",
		rec.Key(), strings.Join(privateAddresses(rec), ", "), provider)
}
