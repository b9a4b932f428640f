// Package simulation has only tests. They run the real controller, in virtual time, in a seeded world of many zones
// and teams, a busy repository, a late forge, and a state that can be old or lost.
//
// The world has three parts, and none of them uses planning code:
//
//   - The model (estate, timeline) says what each merge and each source asks for.
//   - The stand-ins (git, forge, provider, services) are what the controller talks to. The steps and the probes change them.
//   - The rules (rules_*) judge each write to DNS or the forge, and each status, against the model.
//
// A failure prints its seed and its trace. To run that schedule alone:
//
//	go test ./reconcile/controller/simulation -run Schedules -seed=N -schedules=1
package simulation
