package giteatest

import (
	"os"
	"syscall"
)

// nobody is the user and group that Gitea runs as when the test is root, which Gitea will not be.
const nobody = 65534

// processAttributes keeps a test that panics or times out from leaving its server behind.
func processAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Getuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attributes
}

// handOver gives dir to the server's user, and returns a path to the program that this user can reach.
func handOver(dir, program string) (string, error) {
	if os.Getuid() != 0 {
		return program, nil
	}
	reachable := dir + "/gitea"
	if os.Link(program, reachable) != nil {
		data, err := os.ReadFile(program)
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(reachable, data, 0o755); err != nil {
			return "", err
		}
	}
	if err := os.Chown(dir+"/app.ini", nobody, nobody); err != nil {
		return "", err
	}
	return reachable, os.Chown(dir, nobody, nobody)
}
