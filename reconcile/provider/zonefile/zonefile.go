// Package zonefile keeps each zone in a file that a name server can load. It needs no account.
package zonefile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// maxSetSize leaves room for a question and a signature in the message that serves a set.
const maxSetSize = 64800

// Provider is a directory of files named <zone>.zone, with "/" in a zone's name spelled "%2F".
// A write keeps the records that it does not edit, but not the file's comments or layout.
type Provider struct {
	dir string
}

// New returns the provider for a directory, which the first write creates. It does no I/O.
func New(dir string) *Provider { return &Provider{dir: filepath.Clean(dir)} }

// Limits implements provider.Reader.
func (*Provider) Limits() provider.Limits {
	return provider.Limits{
		Types:           provider.TypesExcept(record.ALIAS),
		Rule:            loadable,
		Batch:           provider.Batch{Budget: math.MaxInt32},
		KeepsBoundaries: true,
	}
}

// loadable refuses the sets that make a name server refuse the whole file.
func loadable(zone record.Name, set *record.Set) error {
	size := 0
	for _, value := range set.ExactValues() {
		size += 12 + len(value.Text)
		switch set.Type {
		case record.TXT, record.SPF:
			size += len(value.Parts())
		case record.HTTPS, record.SVCB:
			size += 16 * (strings.Count(value.Text, ",") + 2) // an IPv6 hint takes 16 bytes, however short its text
		default:
			size++
		}
	}
	switch {
	case set.Type == record.NS && set.Name.IsWildcard():
		return errors.New("takes no NS records at a wildcard")
	case set.Type == record.DS && set.Name == zone:
		return errors.New("takes no DS records at the apex; they belong in the parent zone")
	case size > maxSetSize:
		return fmt.Errorf("takes a set of at most %d bytes, not %d", maxSetSize, size)
	}
	return nil
}

// Read implements provider.Reader. A zone without a file is empty.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	file, err := p.load(ctx, zone)
	if err != nil {
		return nil, unavailable(err)
	}
	return record.SetsFromRRs(file.rrs, zone), nil
}

// Version implements provider.Versioner with a hash of the file, as an edit by hand may leave the serial alone.
func (p *Provider) Version(ctx context.Context, zone record.Name) (string, error) {
	text, exists, err := p.readFile(ctx, zone)
	if err != nil {
		return "", unavailable(err)
	}
	if !exists {
		return "absent", nil
	}
	return fmt.Sprintf("%x", sha256.Sum256(text)), nil
}

// Write implements provider.Provider. It replaces the file in one step and raises its serial.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	limits := p.Limits()
	if err := writeset.Check(zone, &limits, edits); err != nil || len(edits) == 0 {
		return err
	}
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return unavailable(err)
	}
	unlock, err := lockDir(ctx, p.dir)
	if err != nil {
		return unavailable(err)
	}
	defer unlock()
	file, err := p.load(ctx, zone)
	if err != nil {
		return unavailable(err)
	}
	if err := file.edit(edits); err != nil {
		return err
	}
	text, err := file.format()
	if err == nil {
		err = replaceFile(p.path(zone), text)
	}
	if err != nil {
		return unavailable(err)
	}
	return nil
}

func (p *Provider) load(ctx context.Context, zone record.Name) (*contents, error) {
	text, exists, err := p.readFile(ctx, zone)
	if err != nil {
		return nil, err
	}
	if !exists {
		return newContents(zone, time.Now()), nil
	}
	return parse(zone, p.path(zone), text)
}

func (p *Provider) readFile(ctx context.Context, zone record.Name) (text []byte, exists bool, err error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	// Only the lack of any entry is an empty zone: a link to a missing file is an error.
	if _, err := os.Lstat(p.path(zone)); errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	text, err = os.ReadFile(p.path(zone))
	return text, true, err
}

func (p *Provider) path(zone record.Name) string {
	return filepath.Join(p.dir, url.PathEscape(string(zone))+".zone")
}

func unavailable(err error) error { return fmt.Errorf("%w: %w", provider.ErrUnavailable, err) }
