//go:build !linux

package kubetest

import "syscall"

// Only Linux can do this. Elsewhere the servers outlive a test that crashes.
func dieWithParent() *syscall.SysProcAttr { return nil }
