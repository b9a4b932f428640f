//go:build !linux

package giteatest

import "syscall"

func processAttributes() *syscall.SysProcAttr { return nil }

func handOver(_, program string) (string, error) { return program, nil }
