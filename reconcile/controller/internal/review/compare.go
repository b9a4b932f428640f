package review

import (
	"errors"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/codeowners"
	"github.com/zonegate/zonegate/zones/record"
)

// outlook is what the passes would do if one version of the files were in force.
type outlook struct {
	reconcile.Summary
	// plans holds the plan of each target by itself, before the rules that look at all of a team's zones.
	plans []*reconcile.Plan
	// unread holds the problems, among the Summary's, that say that a zone could not be read.
	unread []record.Problem
	// matched holds the plan ids that release something.
	matched map[string]bool
	// lingering has a warning for each set that is to be deleted when its grace period ends.
	lingering []record.Problem
}

func (o outlook) isUnread(problem record.Problem) bool { return slices.Contains(o.unread, problem) }

// outlookOf plans one version of the files over the job's targets.
func (j *job) outlookOf(version *branch.Files) outlook {
	options, estate := &j.previews.options, version.Estate
	var o outlook
	for _, view := range j.views {
		zone := estate.Zones[view.Target.Zone]
		if zone == nil || !slices.Contains(zone.Providers, view.Provider) {
			continue
		}
		limits, _ := options.Targets.Limits(view.Provider)
		in := reconcile.StepInput{
			Owner:       options.Owner,
			Zone:        zone,
			Sources:     j.inputs.sources,
			Provider:    view.Provider,
			Limits:      limits,
			ReadErr:     view.ReadErr,
			Memory:      view.Memory,
			Now:         time.Now(),
			DeleteAfter: options.DeleteAfter,
		}
		in.Memory.Zone = j.base.InForce.Estate.Zones[zone.Name]
		if version == j.base.InForce {
			in.Later = j.base.LaterZones(zone.Name)
		}
		plan := j.step(in, view.Listing)
		o.plans = append(o.plans, plan)
		for _, key := range plan.Lingering {
			o.lingering = append(o.lingering, lingeringWarning(plan.Target, zone.Holder(key.Name), key))
		}
		if plan.Unread {
			o.unread = append(o.unread, plan.ReadFailure(view.ReadErr))
		}
	}
	plans, matched := j.spent.Release(estate, reconcile.GuardAcrossZones(o.plans, time.Now()))
	o.matched = matched
	problems := j.spent.Problems(estate, plans)
	if estate.Policy != nil {
		problems = append(problems, estate.Policy.CheckProviders(options.Providers)...)
	}
	o.Summary = reconcile.Summarize(estate, plans, problems...)
	return o
}

// step shares the plan with the other jobs, unless the zone is the pull request's own.
func (j *job) step(in reconcile.StepInput, listing *syncer.Listing) *reconcile.Plan {
	versions := j.base.versionsOf(in.Zone.Name)
	if in.ReadErr == nil && (in.Zone == versions.inForce || in.Zone == versions.tip) {
		return j.batch.step(in, listing)
	}
	return j.batch.stepOn(in, listing)
}

func lingeringWarning(target reconcile.Target, team string, key record.Key) record.Problem {
	problem := record.Warnf(record.CodeSourceUnknown, record.Position{},
		"%s at %s will be deleted once deleteAfter has passed, as no file or object declares it", key, target.Provider)
	problem.Team, problem.Zone, problem.Provider, problem.Name = team, target.Zone, target.Provider, key.Name
	return problem
}

// comparePlans sorts the changes and problems after the merge by their cause.
func (j *job) comparePlans() {
	inForce := j.outlookOf(j.base.InForce)
	atTip := inForce
	if j.tip != j.base.InForce && (!j.isVetted() || len(j.partsAlong()) > 0) {
		atTip = j.outlookOf(j.tip)
	}
	merged := j.outlookOf(j.proposed)

	r := &j.preview
	var brought []reconcile.Change
	r.Pending, brought = splitChanges(merged.Changes, inForce.Changes)
	r.Along, r.Changes = splitChanges(brought, atTip.Changes)
	var unmatched []approval.Added
	if len(merged.unread) == 0 {
		unmatched = slices.DeleteFunc(approval.AddedIDs(j.base.InForce.Estate, j.proposed.Estate), func(added approval.Added) bool { return merged.matched[added.ID] })
	}
	for _, team := range merged.Teams {
		isBrought := slices.ContainsFunc(brought, func(change reconcile.Change) bool { return change.Team == team.Name })
		isMeant := slices.ContainsFunc(unmatched, func(added approval.Added) bool { return added.MayMean(team) })
		if team.Held > 0 && (isBrought || isMeant) {
			r.Held = append(r.Held, team)
		}
	}
	r.Unread = record.SortProblems(merged.unread)
	r.Existing, r.Problems = splitProblems(merged.Problems, atTip.Problems)
	r.Existing = slices.DeleteFunc(r.Existing, func(problem record.Problem) bool { return merged.isUnread(problem) || !j.concerns(problem) })
	// A set that the merge makes ours, as in a zone that becomes exclusive, can look like one whose object has just gone.
	_, doomed := splitProblems(merged.lingering, inForce.lingering)
	r.Problems = append(r.Problems, doomed...)
	for _, added := range unmatched {
		r.Problems = append(r.Problems, added.Unmatched(merged.Teams))
	}
	j.failIfFrozen()
	j.addWarnings(atTip.Changes, merged.Changes)
	j.noteBackdrops(inForce.plans)
}

// compareFiles is the review of a fork: it uses the files and the providers' fixed limits, and nothing live.
func (j *job) compareFiles() {
	for i := range j.views {
		j.views[i].ReadErr = errors.New("not read for a fork")
	}
	problemsOf := func(version *branch.Files) []record.Problem {
		o := j.outlookOf(version)
		return slices.DeleteFunc(o.Problems, func(problem record.Problem) bool {
			return o.isUnread(problem) || problem.Code == record.CodeSourceUnknown
		})
	}
	r := &j.preview
	r.Existing, r.Problems = splitProblems(problemsOf(j.proposed), problemsOf(j.tip))
	r.Existing = slices.DeleteFunc(r.Existing, func(problem record.Problem) bool { return !j.concerns(problem) })
	j.addWarnings(nil, nil)
	for name, versions := range j.inputs.zones {
		atTip := j.tip.Estate.Zones[name]
		r.Along = append(r.Along, reconcile.CompareFiles(versions.inForce, atTip)...)
		r.Changes = append(r.Changes, reconcile.CompareFiles(atTip, j.proposed.Estate.Zones[name])...)
	}
	reconcile.SortChanges(r.Along)
	reconcile.SortChanges(r.Changes)
	j.failIfFrozen()
}

// checkCodeOwners adds the warnings about CODEOWNERS. One that is pressing earns the pull request a comment.
func (j *job) checkCodeOwners() {
	if j.previews.options.RequireReview {
		return // nothing rests on that file then
	}
	of := func(v *branch.Files) codeowners.Version {
		return codeowners.Version{File: zones.File(v.CodeOwners), Estate: v.Estate}
	}
	pressing, rest := j.previews.options.CodeOwners.Review(j.base.InForce.Estate.Policy, of(j.base.Tip), of(j.proposed), j.touched)
	j.preview.Problems = record.SortProblems(append(j.preview.Problems, pressing...))
	j.preview.Existing = append(j.preview.Existing, rest...)
	j.concernsDNS = j.concernsDNS || len(pressing) > 0
}

// concerns reports whether an old problem is near enough to the pull request to be worth a mention.
func (j *job) concerns(problem record.Problem) bool {
	_, planned := j.inputs.zones[problem.Zone]
	return planned || slices.Contains(j.touched, problem.File) || j.proposed.Estate.Policy == nil
}

// splitChanges parts changes into those that the base has too, held or not alike, and the new ones.
func splitChanges(changes, base []reconcile.Change) (old, added []reconcile.Change) {
	if len(base) == 0 {
		return nil, changes
	}
	heldInBase := make(map[string]bool, len(base))
	for i := range base {
		heldInBase[base[i].Fingerprint()] = base[i].Hold != ""
	}
	for _, change := range changes {
		if held, ok := heldInBase[change.Fingerprint()]; ok && held == (change.Hold != "") {
			old = append(old, change)
		} else {
			added = append(added, change)
		}
	}
	return old, added
}

// splitProblems parts problems into those that the base has too, on whatever line, and the new ones.
func splitProblems(problems, base []record.Problem) (old, added []record.Problem) {
	counts := make(map[record.Problem]int, len(base))
	for _, problem := range base {
		counts[problem.Identity()]++
	}
	for _, problem := range problems {
		if identity := problem.Identity(); counts[identity] > 0 {
			counts[identity]--
			old = append(old, problem)
		} else {
			added = append(added, problem)
		}
	}
	return old, added
}
