package render

import "github.com/zonegate/zonegate/zones/record"

// withinLimits drops the sets that break one of their team's limits, and keeps what is live in their place. The type and
// the TTL of a sourced set are known only once its source has been read, so the files' checks cannot refuse these.
//
// It is an error if that leaves a file's record with nothing to publish. An object is not reviewed, so it earns a warning.
func (r *renderer) withinLimits(origin Record, sets []record.Set) []record.Set {
	var allowed []record.Set
	var problems []record.Problem
	for _, set := range sets {
		denial := r.Zone.LimitDenial(origin.Team, &set)
		if denial == "" {
			allowed = append(allowed, set)
			continue
		}
		r.keep(set.Key())
		problems = append(problems, record.Warnf(record.CodeNotGranted, origin.At, "%s from %s is not published: %s", set.Key(), origin.From, denial))
	}
	for _, problem := range problems {
		if origin.Rule == nil && len(allowed) == 0 {
			problem.Severity = record.Error
		}
		r.report(origin, sets[0].Name, problem)
	}
	return allowed
}
