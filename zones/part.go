package zones

// Part is a group of files that the same people approve: those of one team, or the policy. A team's part has the
// team's name, whether or not the policy lists it.
type Part string

// PolicyPart is the part that has the policy.
const PolicyPart Part = policyStem

// PartOf returns the part that has a file of the directory dir, or "" if the file does not count.
func PartOf(dir string, file File) Part {
	_, stem := classify(dir, file)
	return Part(stem)
}

// ReviewersOf lists who may approve a change to a part. Only the admins may for the policy, and for a team that it lacks.
func (p *Policy) ReviewersOf(part Part) []string {
	var reviewers []string
	if part != PolicyPart {
		reviewers = append(reviewers, p.Teams[string(part)].Reviewers...)
	}
	return append(reviewers, p.Admins...)
}
