package gandi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

// ReadNames implements provider.NameReader with one request for each spelling of each name.
//
// Gandi matches names case-sensitively, so a request for www does not find WWW. ReadNames therefore also asks for the
// spellings that the zone's last Read found, and gives errors.ErrUnsupported before the first. A spelling with capitals
// that someone else has made since is not seen until the next Read.
func (p *Provider) ReadNames(ctx context.Context, zone record.Name, names []record.Name) ([]record.Set, error) {
	others, wasRead := p.spellings.of(zone)
	if !wasRead || slices.ContainsFunc(names, func(name record.Name) bool { return !isAddressable(name, zone) }) {
		return nil, errors.ErrUnsupported
	}
	var sets []record.Set
	for _, name := range names {
		atName := listing{}
		for _, spelling := range append([]string{name.Relative(zone)}, others[name]...) {
			listed, err := p.listSpelling(ctx, zone, spelling)
			if err != nil {
				return nil, err
			}
			maps.Copy(atName, listed)
		}
		// A server that matches loosely gives other names too.
		sets = append(sets, slices.DeleteFunc(atName.sets(zone), func(set record.Set) bool { return set.Name != name })...)
	}
	return sets, nil
}

// isAddressable reports whether the name is safe as one segment of a path. A server that decodes a "/" in it would take the
// rest for a type, and answer that there is no such record.
func isAddressable(name, zone record.Name) bool {
	return name.Writable() && name.Within(zone) && !strings.Contains(string(name), "/")
}

// listSpelling leaves it to Read to explain an answer that does not prove what is at the name.
func (p *Provider) listSpelling(ctx context.Context, zone record.Name, spelling string) (listing, error) {
	listed, err := p.listSettled(ctx, zone, spelling)
	notFound := httpapi.Status(err) == http.StatusNotFound
	_, torn := errors.AsType[tornError](err)
	switch {
	case notFound && httpapi.HasCode(err, codeNoSuchRecord):
		return listing{}, nil
	case notFound || torn:
		return nil, fmt.Errorf("%w: %w", errors.ErrUnsupported, explainMissingZone(err))
	}
	return listed, err
}

// countAtName returns how many sets the answer for one name says that there are. Which headers Gandi sends there is
// not known. An answer with no count and no link to another page is not paged, and so is whole.
func countAtName(header http.Header, listed int) string {
	count := cmp.Or(header.Get("Filtered-Count"), header.Get("Total-Count"))
	if count == "" && header.Get("Link") == "" {
		return strconv.Itoa(listed)
	}
	return count
}

// spellings keeps, for each zone that has been read, the spellings of its names that are not in lower case. It is safe
// for concurrent use.
type spellings struct {
	mu sync.Mutex
	// byZone holds maps that are replaced and never modified.
	byZone map[record.Name]map[record.Name][]string
}

func (s *spellings) of(zone record.Name) (byName map[record.Name][]string, wasRead bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	byName, wasRead = s.byZone[zone]
	return byName, wasRead
}

// learn takes a listing of the whole zone.
func (s *spellings) learn(zone record.Name, listed listing) {
	byName := map[record.Name][]string{}
	for key := range listed {
		lower := strings.ToLower(key.name)
		if lower == key.name {
			continue
		}
		name := record.Name(lower) + "." + zone
		if !slices.Contains(byName[name], key.name) {
			byName[name] = append(byName[name], key.name)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byZone == nil {
		s.byZone = map[record.Name]map[record.Name][]string{}
	}
	s.byZone[zone] = byName
}
