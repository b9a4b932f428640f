// Package differential holds a test, and no other code. The test declares generated values of every type, and
// expects each to be refused in the plan or served exactly as BIND's zone-file parser reads the same text.
//
//	go test ./reconcile/provider/internal/differential -v -values 100000 -seed 2
package differential
