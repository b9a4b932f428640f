package config

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// minRedacted is the shortest credential that is scrubbed. A shorter one would garble ordinary
// words, and give itself away by the gaps.
const minRedacted = 4

// Redactor scrubs the credentials that have been handed out, rotated ones too, from text. It is the
// second line of defence, for a server that echoes what it was sent. It is safe for concurrent use.
type Redactor struct {
	mu sync.RWMutex
	// spellings are sorted longest first, so that one that holds another goes whole.
	spellings []string
	replacer  *strings.Replacer
}

func (r *Redactor) remember(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(value) < minRedacted || slices.Contains(r.spellings, value) {
		return
	}
	quoted := strconv.Quote(value)
	r.spellings = append(r.spellings, value, quoted[1:len(quoted)-1], url.QueryEscape(value))
	slices.SortFunc(r.spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	r.spellings = slices.Compact(r.spellings)
	var pairs []string
	for _, spelling := range r.spellings {
		pairs = append(pairs, spelling, "[redacted]")
	}
	r.replacer = strings.NewReplacer(pairs...)
}

// Redact returns the text without credentials.
func (r *Redactor) Redact(text string) string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.replacer == nil {
		return text
	}
	return r.replacer.Replace(text)
}

// Problems returns a copy of the problems without credentials.
func (r *Redactor) Problems(problems []record.Problem) []record.Problem {
	clean := slices.Clone(problems)
	for i := range clean {
		clean[i].Message = r.Redact(clean[i].Message)
	}
	return clean
}

// attr scrubs a log attribute, or the message, before the handler escapes it.
func (r *Redactor) attr(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		text := fmt.Sprintf("%+v", a.Value.Any())
		if clean := r.Redact(text); clean != text {
			return slog.String(a.Key, clean)
		}
	}
	return a
}

// watch remembers what a credential returns, for one that is derived, like an App's token.
func (r *Redactor) watch(credential provider.Credential) provider.Credential {
	return func(ctx context.Context) (string, error) {
		value, err := credential(ctx)
		r.remember(value)
		return value, err
	}
}
