//go:build !linux

package bindtest

import "os/exec"

func dieWithParent(*exec.Cmd) {}
