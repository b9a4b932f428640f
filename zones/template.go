package zones

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// A template is a named list of records that the blocks of its file may use. Its records are read anew for each block,
// with that block's zone and defaults, so the result is the same as if they stood in the block. Nothing after the parser
// knows of templates.
//
// A mistake in a template would thus be found once for each zone. It is reported once, with the zones that it affects.

// unusedZone stands in for a zone when a template that no block uses is checked.
const unusedZone record.Name = "example.invalid"

// template is one entry under "templates:".
type template struct {
	name  string
	items []*yaml.Node
	used  bool
}

// templates holds a file's templates while it is parsed.
type templates struct {
	names  []string
	byName map[string]*template
	// unreadable is true if "templates:" itself has an error, so that a name which is not found may well be there.
	unreadable bool
	// overLimit is true once they have expanded to more than a file may hold.
	overLimit bool
	faults    []*templateFault
	faultAt   map[faultPlace]*templateFault
}

// faultPlace tells faults apart. nth counts the errors of one record, as several can be on one line.
type faultPlace struct {
	item *yaml.Node
	nth  int
	at   record.Position
}

// templateFault is an error in a template, as the first of the zones met it.
type templateFault struct {
	problem  record.Problem
	template string
	zones    []record.Name
}

func (p teamParser) parseTemplates(node *yaml.Node) *templates {
	all := &templates{byName: map[string]*template{}, faultAt: map[faultPlace]*templateFault{}}
	all.unreadable = !p.whole(func() {
		entries, _ := p.Entries(node, "templates")
		for _, entry := range entries {
			name, ok := yamlfile.Scalar(p.Doc, entry.Key, "template", plainWord.parse)
			if ok && all.byName[name] != nil {
				p.Errorf(entry.Key, "the template %s is given twice; keep one", name)
			} else if ok {
				all.names = append(all.names, name)
				all.byName[name] = &template{name: name, items: p.List(entry.Value, "the template "+name)}
			}
		}
	})
	return all
}

// parseUse returns the templates that a block names, each once.
func (p teamParser) parseUse(node *yaml.Node, zone record.Name, all *templates) (used []*template) {
	seen := map[string]bool{}
	p.whole(func() {
		for _, item := range p.List(node, "use") {
			name, ok := yamlfile.Scalar(p.Doc, item, "use", plainWord.parse)
			switch found := all.byName[name]; {
			case !ok || seen[name]:
			case found != nil:
				seen[name], found.used = true, true
				used = append(used, found)
			case all.unreadable:
			case len(all.names) == 0:
				p.Errorf(item, `the zone %s uses the template %q, but this file has no "templates"; a template counts only in its own file`, zone, name)
			default:
				p.Errorf(item, "the zone %s uses the template %q, which this file lacks%s", zone, name, suggest(p.Problems(), "; ", name, all.names))
			}
		}
	})
	return used
}

// expand adds the templates' records to a block that has its own already. If one of its own could not be read, that may
// be the one that is meant to win, so the templates' records at its name are held back too.
func (p teamParser) expand(b *block, used []*template, inherited defaults, all *templates) {
	if len(used) == 0 {
		return
	}
	own, inDoubt := map[record.Name][]record.Type{}, map[record.Name]bool{}
	for _, rec := range b.records {
		own[rec.Name] = append(own[rec.Name], rec.Type)
	}
	for _, name := range b.faulty {
		inDoubt[name] = true
	}
	var added []*Record
	first := map[record.Key]*Record{}
	for _, t := range used {
		for _, item := range t.items {
			if !p.Repeat(item) {
				all.overLimit = true
				return
			}
			var rec *Record
			var sound bool
			problems := p.Aside(func() { rec, sound = p.parseRecord(item, b.zone, inherited) })
			overridden := slices.ContainsFunc(own[rec.Name], func(typ record.Type) bool { return takesPlaceOf(typ, rec.Type) })
			if earlier := first[rec.Key()]; sound && !overridden && earlier != nil {
				if problem, collides := collision(earlier, rec); collides {
					problems, sound, inDoubt[rec.Name] = append(problems, problem), false, true
				}
			}
			all.note(t, item, b.zone, rec.Name, problems)
			switch {
			case rec.Name == "":
				p.file.partial = true
			case !sound:
				b.faulty = append(b.faulty, rec.Name)
			case !overridden:
				first[rec.Key()] = rec
				added = append(added, rec)
			}
		}
	}
	added = slices.DeleteFunc(added, func(rec *Record) bool { return inDoubt[rec.Name] })
	b.records, b.templated = append(b.records, added...), len(added)
}

// takesPlaceOf reports whether a block's record wins over a template's at the same name. No type stands for any address.
func takesPlaceOf(own, templated record.Type) bool {
	return own == templated || own == "" && templated.IsAddress() || templated == "" && own.IsAddress()
}

func (all *templates) note(t *template, item *yaml.Node, zone, name record.Name, problems []record.Problem) {
	for nth, problem := range problems {
		place := faultPlace{item: item, nth: nth, at: problem.Position}
		fault := all.faultAt[place]
		if fault == nil {
			fault = &templateFault{problem: problem, template: t.name}
			all.faultAt[place], all.faults = fault, append(all.faults, fault)
		}
		if zone != unusedZone {
			fault.zones = append(fault.zones, zone)
		}
		if len(fault.zones) == 1 {
			fault.problem.Name = name
		}
	}
}

// finishTemplates checks the templates that no block uses, and reports each fault once.
func (p teamParser) finishTemplates(all *templates) {
	for _, name := range all.names {
		if t := all.byName[name]; !t.used {
			p.expand(&block{zone: unusedZone}, []*template{t}, defaults{ttl: inheritedTTL{seconds: DefaultTTL, known: true}}, all)
		}
	}
	for _, fault := range all.faults {
		p.Report(fault.problem.Prefixed(fault.place() + ": "))
	}
	if all.overLimit {
		p.file.blocks, p.file.partial = nil, true
	}
}

func (f *templateFault) place() string {
	switch len(f.zones) {
	case 0:
		return "in the template " + f.template
	case 1:
		return fmt.Sprintf("in the template %s, for the zone %s", f.template, f.zones[0])
	}
	return fmt.Sprintf("in the template %s, for the zone %s and %d more", f.template, f.zones[0], len(f.zones)-1)
}
