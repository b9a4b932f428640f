package powerdns

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// Write implements provider.Provider with one look and one PATCH. The look is at the whole zone: asked
// for one name, the server leaves out disabled records, which the PATCH would then destroy.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	limits := p.Limits()
	if err := writeset.Check(zone, &limits, edits); err != nil {
		return err
	}
	changes := make([]rrset, len(edits))
	for i, edit := range edits {
		changes[i] = change(edit)
	}
	return p.api.Retry(ctx, func() error {
		live, err := p.look(ctx, zone)
		switch {
		case err != nil:
			return err
		case live.secondary: // the server would take the write, and lose it at the next transfer
			return fmt.Errorf("%w: the server is a secondary for %s; use the primary's URL", provider.ErrUnavailable, zone)
		case !slices.ContainsFunc(edits, live.lacks):
			return nil
		}
		if err := writeset.Apply(live.sets, edits); err != nil {
			return err
		}
		_, err = p.api.Once(ctx, httpapi.Request{Method: http.MethodPatch, Path: zonePath(zone), Body: map[string][]rrset{"rrsets": changes}})
		return err
	})
}

// lacks reports whether the edit is yet to be made.
func (z liveZone) lacks(edit provider.Edit) bool {
	if set, ok := z.sets[edit.Key()]; ok {
		return !set.Same(edit.After)
	}
	return edit.After != nil
}

func change(edit provider.Edit) rrset {
	key := edit.Key()
	item := rrset{Name: key.Name.FQDN(), Type: key.Type, ChangeType: "DELETE", Records: []entry{}}
	if edit.After == nil {
		return item
	}
	item.ChangeType, item.TTL = "REPLACE", int64(edit.After.TTL)
	texts, _ := contents(edit.After) // checkSet refuses such a set before it can be sent
	for _, text := range texts {
		item.Records = append(item.Records, entry{Content: text})
	}
	return item
}

// cost is an edit's bytes in the request.
func cost(edit provider.Edit) int {
	encoded, _ := json.Marshal(change(edit)) // strings and numbers always encode
	return len(encoded) + len(",")
}
