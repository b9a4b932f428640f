package importer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/textfile"
)

const (
	// maxZoneText bounds a zone's text, with all that it includes and generates.
	maxZoneText = 32 << 20
	maxIncludes = 1000
	// unknownType is the type of a line in which none could be found.
	unknownType = "?"
)

// BINDOptions say how to read a zone file.
type BINDOptions struct {
	// Zone, if empty, is taken from the SOA, else from an $ORIGIN before the records, else from an
	// export's banner, else from the file's name.
	Zone record.Name
	// DefaultTTL applies where the file gives no TTL at all.
	DefaultTTL uint32
	// IncludeAnywhere lets $INCLUDE name files outside the zone file's folder.
	IncludeAnywhere bool
}

// BIND reads a zone file, or a host's export in that form (see dialect). A set with a bad record is
// skipped whole, as a part of it would replace the whole at the provider. A bad directive
// refuses the file, as all that follows depends on it.
func BIND(path string, options BINDOptions) (*Zone, error) {
	r, err := readBIND(path, options)
	if err != nil {
		return nil, err
	}
	return r.zone(), nil
}

type bindReader struct {
	BINDOptions
	export
	// assumed is the zone that the file is read as.
	assumed record.Name
	folder  string
	sets    map[record.Key]*bindSet
	notes   []record.Problem
	// pending are the comments that wait for their record.
	pending []string

	// origin and owner end in a dot; origin is "" while it is not known.
	origin, owner    string
	soa, firstOrigin string
	soaData          string
	// originStated is true after an $ORIGIN, and soaWithoutDot if the SOA's name was in full but had no last dot.
	originStated, soaWithoutDot bool
	// ttl is the default for a record without one: that of $TTL if ttlFixed, and else the last one stated.
	ttl                uint32
	ttlKnown, ttlFixed bool

	// reading has the open files, and read all so far, by their real paths.
	reading, read []string
	spent, sound  int
	firstFault    error
}

// readBIND first assumes the zone from the options, the banner or the file's name. If the records name
// another zone, it reads the file again, as relative names depend on that. With an error, the reader
// still tells how far it came.
func readBIND(path string, options BINDOptions) (*bindReader, error) {
	r := &bindReader{BINDOptions: options, folder: filepath.Dir(path), sets: map[record.Key]*bindSet{}}
	if err := r.readFile(path); err != nil {
		return r, err
	}
	found, err := record.ParseName(cmp.Or(r.soa, r.firstOrigin, string(r.assumed)))
	switch {
	case r.sound == 0 && r.firstFault != nil && (err == nil || options.Zone != ""):
		return r, fmt.Errorf("%w; no record can be read, so this is not a zone file", r.firstFault)
	case options.Zone != "" && r.soa != "" && found != options.Zone:
		return r, fmt.Errorf("%s: the SOA is that of %.100q, not of %s", path, r.soa, options.Zone)
	case len(r.sets) == 0:
		return r, fmt.Errorf("%s:1: the file holds no record", path)
	case options.Zone != "":
		return r, nil
	case err != nil || found.IsWildcard():
		return r, fmt.Errorf("%s:1: neither the file nor its name says which zone it is; if it is a zone file, add --zone or an $ORIGIN", path)
	case found != r.assumed:
		options.Zone = found
		return readBIND(path, options)
	}
	r.Zone = found
	return r, nil
}

var zoneFileEndings = []string{".zone", ".db", ".hosts", ".rev", ".dns", ".bind", ".txt"}

// zoneOfFileName reads db.example.com, example.com.zone and the like. It is "" for a single label.
func zoneOfFileName(path string) record.Name {
	base := strings.ToLower(filepath.Base(path))
	if ending := filepath.Ext(base); slices.Contains(zoneFileEndings, ending) {
		base = strings.TrimSuffix(base, ending)
	} else {
		base = strings.TrimPrefix(base, "db.")
	}
	if name, _ := record.ParseName(base); name.Parent() != "" {
		return name
	}
	return ""
}

func (r *bindReader) spend(size int) error {
	r.spent += size
	if r.spent > maxZoneText {
		return fmt.Errorf("the zone is over the size limit of %d MiB", maxZoneText>>20)
	}
	return nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (r *bindReader) readFile(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	resolved, err := realPath(path)
	switch {
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file", path)
	case err != nil:
		return err
	case slices.Contains(r.reading, resolved):
		return fmt.Errorf("%s includes itself", path)
	case len(r.read) > maxIncludes:
		return fmt.Errorf("the zone is over the limit of %d includes", maxIncludes)
	}
	if err := r.spend(int(min(info.Size(), maxZoneText+1))); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, refusal := textfile.Decode(path, data)
	if refusal != nil {
		return refusal
	}
	text = text.WithLF()
	r.reading = append(r.reading, resolved)
	r.read = append(r.read, resolved)
	defer func() { r.reading = r.reading[:len(r.reading)-1] }()

	statements := splitStatements(string(text.Data))
	if len(r.read) == 1 {
		if err := r.begin(path, statements); err != nil {
			return err
		}
	}
	for _, s := range statements {
		at := record.Position{File: path, Line: s.line}
		switch {
		case text.Replaced && s.hasReplacedBytes():
			return text.NotUTF8(s.line)
		case s.isTemplate():
			return fmt.Errorf("%s: this is a template, not a zone file; render it first", at)
		case r.isBoilerplate(s), s.isSignature():
		case len(s.words) == 0 && s.fault == "":
			r.pending = append(r.pending, s.comments...)
		case s.isDirective():
			r.pending = append(r.pending, s.comments...)
			if err := r.directive(s, at); err != nil {
				return fmt.Errorf("%s: %.20s: %w", at, s.words[0], err)
			}
		default:
			if err := r.add(s, at); err != nil {
				return err
			}
		}
	}
	return nil
}

// begin looks over the main file, to learn which program wrote it and which zone to assume.
func (r *bindReader) begin(path string, statements []statement) error {
	r.export = recognise(statements)
	named := zoneOfFileName(path)
	r.assumed = cmp.Or(r.Zone, r.bannerZone, named)
	if r.assumed != "" {
		r.origin = r.assumed.FQDN()
	}
	top := record.Position{File: path, Line: 1}
	if r.Zone == "" && named != "" && !strings.Contains(string(named), string(r.assumed)) {
		r.note(top, "the file is named like the zone %s, but its banner says %s, which counts; --zone sets another", named, r.assumed)
	}
	if r.dialect == plainBIND && mayBeCutTransfer(statements) {
		r.note(top, "if this is a transfer from dig, it lacks its closing SOA and may be cut short; dig without +noall tells")
	}
	return checkTransfer(path, statements, r.export)
}

func (r *bindReader) note(at record.Position, format string, args ...any) {
	r.notes = append(r.notes, record.Warnf(record.CodeInvalid, at, format, args...))
}

// originName is "" while the origin is not known.
func (r *bindReader) originName() record.Name {
	name, _ := record.ParseName(r.origin)
	return name
}

func (r *bindReader) setOrigin(word string) error {
	name := record.Name(strings.ToLower(word))
	first := len(r.sets) == 0 && r.firstOrigin == ""
	switch {
	case strings.HasSuffix(word, "."):
	case r.dialect == azure && first: // the portal leaves the dot out
		word += "."
	case first && len(r.reading) == 1 && name.Parent() != "" && r.origin != "." && (r.Zone == "" || r.Zone == name):
		return fmt.Errorf("%.100s has no last dot, so BIND would add the zone's name to it; if it is the zone's name, add the dot, and otherwise give --zone", word)
	}
	r.origin, r.originStated = r.absolute(word), true
	if first && r.origin != "." {
		r.firstOrigin = r.origin
	}
	return checkOrigin(r.origin)
}

func (r *bindReader) directive(s statement, at record.Position) (err error) {
	name, args := strings.ToUpper(s.words[0]), s.words[1:]
	switch {
	case s.fault != "":
		return errors.New(s.fault)
	case name == "$ORIGIN" && len(args) == 1:
		return r.setOrigin(args[0])
	case name == "$TTL" && len(args) == 1:
		r.ttl, err = record.ParseTTL(args[0])
		r.ttlKnown, r.ttlFixed = true, true
		return err
	case name == "$INCLUDE" && (len(args) == 1 || len(args) == 2):
		return r.include(bareWord(args[0]), args[1:])
	case name == "$GENERATE":
		return r.generate(s, at)
	}
	return cmp.Or(s.characterFault(), errors.New("the directives are $ORIGIN NAME, $TTL TTL, $INCLUDE FILE [ORIGIN] and $GENERATE"))
}

// checkOrigin bounds what is appended to every later name.
func checkOrigin(origin string) error {
	if _, ok := dns.IsDomainName(origin); !ok && origin != "" {
		return fmt.Errorf("%.80q is not a name", origin)
	}
	return nil
}

func (r *bindReader) include(path string, newOrigin []string) error {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.folder, path)
	}
	folder, folderErr := realPath(r.folder)
	resolved, err := realPath(path)
	if err := errors.Join(folderErr, err); err != nil {
		return err
	}
	if relative, _ := filepath.Rel(folder, resolved); !filepath.IsLocal(relative) && !r.IncludeAnywhere {
		return fmt.Errorf("%s is outside the zone file's folder; if you trust the file, add --include-anywhere", path)
	}
	origin, owner := r.origin, r.owner
	defer func() { r.origin, r.owner = origin, owner }()
	if len(newOrigin) > 0 {
		r.origin = r.absolute(newOrigin[0])
	}
	if err := checkOrigin(r.origin); err != nil {
		return err
	}
	return r.readFile(path)
}

// absolute is "" for a relative name while the origin is not known.
func (r *bindReader) absolute(name string) string {
	switch {
	case strings.HasSuffix(name, "."):
		return name
	case name == "@" || r.origin == "":
		return r.origin
	}
	return name + "." + strings.TrimPrefix(r.origin, ".")
}
