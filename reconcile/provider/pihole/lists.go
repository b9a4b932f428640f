package pihole

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/overlay"
	"github.com/zonegate/zonegate/zones/record"
)

// lists are Pi-hole's local records. A nil list is left out of a request, and an empty one is sent.
type lists struct {
	// Hosts has lines of the form "IP name [name ...] [# comment]".
	Hosts []string `json:"hosts,omitzero"`
	// CNAMEs has lines of the form "name,[name,...]target[,ttl]".
	CNAMEs []string `json:"cnameRecords,omitzero"`
}

// line is one line of either list, cut so that a name can be taken out and the rest kept.
type line struct {
	head, names, tail []string
	separator         string
	// entries has one for each of names.
	entries []overlay.Entry
}

var (
	hostName = regexp.MustCompile(`^[a-z0-9_.-]+$`)
	number   = regexp.MustCompile(`^\s*[0-9]+\s*$`)
)

func isHostName(name record.Name) bool { return hostName.MatchString(string(name)) }

func parseHost(text string) line {
	fields := strings.Fields(text)
	end := slices.IndexFunc(fields, func(field string) bool { return strings.HasPrefix(field, "#") })
	if end < 0 {
		end = len(fields)
	}
	if end < 2 {
		return line{}
	}
	l := line{head: fields[:1], names: fields[1:end], tail: fields[end:], separator: " "}
	for _, name := range l.names {
		entry := overlay.NewEntry(name, fields[0])
		if entry.Type == record.CNAME {
			return line{} // it starts with no address, so the resolver passes over it
		}
		l.entries = append(l.entries, entry)
	}
	return l
}

func parseCNAME(text string) line {
	fields := strings.Split(text, ",")
	target := len(fields) - 1
	if target > 1 && number.MatchString(fields[target]) {
		target--
	}
	l := line{names: fields[:target], tail: fields[target:], separator: ","}
	for _, name := range l.names {
		l.entries = append(l.entries, overlay.NewAlias(strings.TrimSpace(name), strings.TrimSpace(fields[target])))
	}
	return l
}

func (l lists) entries() []overlay.Entry {
	var entries []overlay.Entry
	for _, text := range l.Hosts {
		entries = append(entries, parseHost(text).entries...)
	}
	for _, text := range l.CNAMEs {
		entries = append(entries, parseCNAME(text).entries...)
	}
	for i := range entries {
		entries[i].Opaque = entries[i].Opaque || entries[i].Name.IsWildcard()
	}
	return entries
}

// edited returns the lists after edits whose Before is what they hold. A value that stays keeps its line.
func (l lists) edited(edits []provider.Edit) lists {
	gone := map[overlay.Entry]bool{}
	var added lists
	for _, edit := range edits {
		key, before, after := edit.Key(), overlay.Values(edit.Before), overlay.Values(edit.After)
		for _, value := range before {
			gone[overlay.Entry{Key: key, Value: value}] = !slices.Contains(after, value)
		}
		for _, value := range after {
			switch {
			case slices.Contains(before, value):
			case key.Type == record.CNAME:
				added.CNAMEs = append(added.CNAMEs, string(key.Name)+","+overlay.Answer(value))
			default:
				added.Hosts = append(added.Hosts, value+" "+string(key.Name))
			}
		}
	}
	return lists{
		Hosts:  append(without(l.Hosts, parseHost, gone), added.Hosts...),
		CNAMEs: append(without(l.CNAMEs, parseCNAME, gone), added.CNAMEs...),
	}
}

// without takes entries out of a list, and never returns nil. A line goes only with its last name.
func without(texts []string, parse func(string) line, gone map[overlay.Entry]bool) []string {
	kept := make([]string, 0, len(texts))
	for _, text := range texts {
		l := parse(text)
		var names []string
		for i, name := range l.names {
			if !gone[l.entries[i]] {
				names = append(names, name)
			}
		}
		switch {
		case len(names) == len(l.names):
			kept = append(kept, text)
		case len(names) > 0:
			kept = append(kept, strings.Join(slices.Concat(l.head, names, l.tail), l.separator))
		}
	}
	return kept
}
