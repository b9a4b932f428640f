package audit

import (
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// checkOwners finds the live sets that are another owner's, or that the files do not account for.
func (r *Result) checkOwners(at *reconcile.Survey) {
	for _, set := range at.Live {
		key := set.Key()
		switch item := at.Describe(key); {
		case item.Ignored || item.Pinned:
		case item.Owner != "" && item.Owner != at.Owner && item.Doubtful:
			r.found(OtherOwner, at, key, "it seems to belong to %s, by a marker that may be for another set", item.Owner)
		case item.Owner != "" && item.Owner != at.Owner:
			r.found(OtherOwner, at, key, "it belongs to %s", item.Owner)
		case item.Want != nil && !item.Ours && !set.Same(item.Stored):
			r.found(Unmanaged, at, key, "it is not ours, and has %s where %s asks for %s", describe(set), item.Want.At, describe(item.Stored))
		case item.Want != nil || item.Declared != nil && item.Unknown:
		case !item.Ours:
			r.found(Unmanaged, at, key, "no file declares it; it has %s", describe(set))
		case item.Unknown:
			r.cannotCheck(Unmanaged, at, key, "a file, a rule or an object that may ask for it is not known")
		case item.Discoverable && at.Zone.OwnershipAt(at.Provider) == zones.Shared:
			// Its mark shows that we published it. In an exclusive zone it may as well have been made by hand.
			r.found(SourceGone, at, key, "no object or file asks for it any more, and it has not been deleted yet; it has %s", describe(set))
		default:
			r.found(Unmanaged, at, key, "nothing asks for it, so the plan deletes it; it has %s", describe(set))
		}
	}
}

// checkSources finds the records that follow an object which the cluster lacks. A source that is merely not known is a warning.
func (r *Result) checkSources(at *reconcile.Survey) {
	for _, problem := range at.Problems {
		switch {
		case problem.Cause == record.CauseObjectGone && problem.Name != "":
			for _, key := range keysBehind(at, problem) {
				r.found(SourceGone, at, key, "%s (%s)", problem.Message, problem.Position)
			}
		case problem.Code == record.CodeSourceUnknown:
			r.Problems = append(r.Problems, problem)
		}
	}
}

// keysBehind returns the sets that a problem with a source is about. There is at least one.
func keysBehind(at *reconcile.Survey, problem record.Problem) []record.Key {
	declared := record.Key{Name: problem.Name}
	records := at.Zone.RecordsAt(problem.Name)
	if i := slices.IndexFunc(records, func(rec *zones.Record) bool { return rec.From != nil && rec.At == problem.Position }); i >= 0 {
		declared = records[i].Key()
	}
	var keys []record.Key
	for _, set := range at.LiveAt(problem.Name) {
		if declared.Type == "" && set.Type.IsAddress() {
			keys = append(keys, set.Key())
		}
	}
	if len(keys) == 0 {
		return []record.Key{declared}
	}
	return keys
}
