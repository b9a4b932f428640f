package simulation

import (
	"fmt"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
)

const brokenFile = "zones: [\n"

// render writes the estate as the files of the zones directory.
func (e *estate) render() {
	e.files = []gitsync.File{{Path: "zones/_policy.yaml", Data: e.policyFile()}}
	records := map[string]map[*zone][]byte{}
	for name := range e.teams {
		records[name] = map[*zone][]byte{}
	}
	for _, h := range e.hosts(anyHost) {
		blocks, z, d := records[e.holder(h)], e.zoneOf(h), e.records[h]
		if d.from != "" {
			blocks[z] = fmt.Appendf(blocks[z], "    - {name: %s, from: %s}\n", h, d.from)
		} else {
			blocks[z] = fmt.Appendf(blocks[z], "    - {name: %s, type: %s, value: %s}\n", h, d.typ, d.value)
		}
	}
	for _, name := range e.teamNames() {
		e.files = append(e.files, gitsync.File{Path: "zones/" + name + ".yaml", Data: e.teamFile(name, records[name])})
	}
}

func (e *estate) policyFile() []byte {
	text := []byte("zones:\n")
	for _, z := range e.allZones() {
		text = fmt.Appendf(text, "  %s: {providers: [%s], maxDeletes: %d", z.name, strings.Join(z.providers, ", "), z.maxDeletes)
		if z.exclusive {
			text = append(text, ", ownership: exclusive"...)
		}
		if e.takesOver {
			text = fmt.Appendf(text, ", takeOverFrom: [%s, %q]", rival, externalDNS)
		}
		if z.child != nil && e.split == ignoredInParent {
			text = fmt.Appendf(text, ", ignore: [%s]", z.child.name)
		}
		text = append(text, "}\n"...)
	}
	text = append(text, "teams:\n"...)
	for _, name := range e.teamNames() {
		grants, namespaces := []string{}, []string{"edge"}
		for _, label := range e.labelsOf(name) {
			for _, z := range e.zones {
				grants = append(grants, strings.TrimPrefix(label+"."+string(z.name), "."))
			}
			if label != apex {
				namespaces = append(namespaces, label)
			}
		}
		text = fmt.Appendf(text, "  %s: {names: [%s], namespaces: [%s]", name, strings.Join(grants, ", "), strings.Join(namespaces, ", "))
		if limit := e.teams[name].maxDeletes; limit > 0 {
			text = fmt.Appendf(text, ", maxDeletes: %d", limit)
		}
		text = append(text, "}\n"...)
	}
	text = e.appendApprovals(text, "")
	if e.brokenPolicy {
		text = append(text, "nonsense: true\n"...)
	}
	return text
}

// appendApprovals adds the ids that are in a team's file or, for "", in the policy.
func (e *estate) appendApprovals(text []byte, file string) []byte {
	var ids []string
	for _, a := range e.approvals {
		if a.file == file {
			ids = append(ids, fmt.Sprintf("%q", a.id))
		}
	}
	if len(ids) == 0 {
		return text
	}
	return fmt.Appendf(text, "approve: [%s]\n", strings.Join(ids, ", "))
}

func (e *estate) teamFile(name string, records map[*zone][]byte) []byte {
	settings := e.teams[name]
	if settings.broken {
		return []byte(brokenFile)
	}
	discoversIn, ephemeral := map[*zone]bool{}, map[*zone][]string{}
	for _, label := range e.labelsOf(name) {
		for _, parent := range e.zones {
			if !settings.discovers || label == apex {
				continue
			}
			z := e.zoneFor(label, parent)
			discoversIn[z] = true
			if settings.ephemeral {
				ephemeral[z] = append(ephemeral[z], "preview."+label+"."+string(parent.name))
			}
		}
	}
	var blocks []byte
	for _, z := range e.allZones() {
		if discoversIn[z] || records[z] != nil {
			blocks = fmt.Appendf(blocks, "  %s:\n", z.name)
		}
		if discoversIn[z] {
			blocks = append(blocks, "    discover: [{kind: Ingress}]\n"...)
		}
		if ephemeral[z] != nil {
			blocks = fmt.Appendf(blocks, "    ephemeral: [%s]\n", strings.Join(ephemeral[z], ", "))
		}
		if records[z] != nil {
			blocks = fmt.Appendf(blocks, "    records:\n%s", records[z])
		}
	}
	if blocks == nil {
		return append(e.appendApprovals(nil, name), "zones: {}\n"...)
	}
	return fmt.Appendf(e.appendApprovals(nil, name), "zones:\n%s", blocks)
}
