//go:build !linux

package testserver

import "os/exec"

func dieWithParent(*exec.Cmd) {}
