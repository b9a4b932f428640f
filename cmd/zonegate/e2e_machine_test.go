package main

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/render/wanip/wantest"
)

const installingPage = "installing.md"

// machineCredentials are the files that docs/installing.md has the user create.
var machineCredentials = map[string]string{"github-token": githubtest.DefaultToken, "gandi-token": "the-gandi-token"}

// machineService is what a service manager gives the program. Its paths are those that the program sees.
type machineService struct {
	args, env []string
	// config is the sample configuration, and configPath is where it is installed.
	config, configPath string
	// credentials has the content of each credential's file, by path.
	credentials map[string]string
	// writableDir is the one directory that outlasts a restart.
	writableDir string
}

// systemdService reads deploy/systemd as systemd would.
func systemdService(t *testing.T) machineService {
	unit := fileText(filepath.Join(moduleRoot, "deploy/systemd/zonegate.service"))
	settings := map[string][]string{}
	for _, match := range regexp.MustCompile(`(?m)^(\w+)=(.*)$`).FindAllStringSubmatch(unit, -1) {
		settings[match[1]] = append(settings[match[1]], match[2])
	}
	if len(settings["ExecStart"]) != 1 || len(settings["StateDirectory"]) != 1 {
		t.Fatal("the unit needs one ExecStart and one StateDirectory")
	}
	service := machineService{
		args:        strings.Fields(settings["ExecStart"][0])[1:],
		env:         settings["Environment"],
		config:      fileText(filepath.Join(moduleRoot, "deploy/systemd/zonegate.yaml")),
		configPath:  "/etc/zonegate/zonegate.yaml",
		credentials: map[string]string{},
		writableDir: "/var/lib/" + settings["StateDirectory"][0],
	}
	for _, credential := range settings["LoadCredential"] {
		id, source, _ := strings.Cut(credential, ":")
		service.credentials["/run/credentials/zonegate.service/"+id] = machineCredentials[strings.TrimPrefix(source, "/etc/zonegate/credentials/")]
	}
	return service
}

// composeService reads deploy/compose as Compose would.
func composeService(t *testing.T) machineService {
	dir := filepath.Join(moduleRoot, "deploy/compose")
	var file struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Volumes     []struct{ Type, Source, Target string }
		}
	}
	if err := yaml.Unmarshal([]byte(fileText(filepath.Join(dir, "compose.yaml"))), &file); err != nil {
		t.Fatal(err)
	}
	container := file.Services["zonegate"]
	service := machineService{args: container.Command, credentials: map[string]string{}}
	for name, text := range container.Environment {
		service.env = append(service.env, name+"="+text)
	}
	for _, volume := range container.Volumes {
		switch {
		case volume.Type == "volume":
			service.writableDir = volume.Target
		case volume.Source == "./credentials":
			for name, secret := range machineCredentials {
				service.credentials[volume.Target+"/"+name] = secret
			}
		default:
			service.config, service.configPath = fileText(filepath.Join(dir, volume.Source)), volume.Target
		}
	}
	return service
}

// startService runs the service's command line with only the service's environment, so with no HOME and no PATH.
// The rig's directory stands for the root of the file system.
func (r *rig) startService(service machineService) *process {
	underRig := strings.NewReplacer("/etc/", r.dir+"/etc/", "/run/", r.dir+"/run/", "/var/", r.dir+"/var/").Replace
	files := map[string]string{underRig(service.configPath): underRig(service.config)}
	for path, secret := range service.credentials {
		files[underRig(path)] = secret + "\n"
	}
	putFiles(r.T, files)

	log := value(os.CreateTemp(r.dir, "log"))(r)
	defer log.Close()
	cmd := exec.Command(cmp.Or(*program, value(os.Executable())(r)))
	cmd.Dir, cmd.Stdout, cmd.Stderr = underRig(service.writableDir), log, log
	cmd.Env = []string{asProgram + "=1", "GORACE=atexit_sleep_ms=0"}
	for _, arg := range service.args {
		cmd.Args = append(cmd.Args, underRig(arg))
	}
	for _, variable := range service.env {
		cmd.Env = append(cmd.Env, underRig(variable))
	}
	r.check(os.MkdirAll(cmd.Dir, 0o700))
	r.check(cmd.Start())
	p := &process{cmd: cmd, stdout: log.Name(), stderr: log.Name(), exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the exit code is read from ProcessState
	}()
	r.Cleanup(func() {
		p.end(syscall.SIGKILL)
		if r.Failed() {
			r.Logf("output of %v:\n%s", cmd.Args, fileText(p.stderr))
		}
	})
	return p
}

// TestOneMachineFollowsItsWANIP runs the samples in deploy/systemd and deploy/compose with the zone files of docs/installing.md.
// Neither systemd nor Docker takes part, so their confinement is not tested.
func TestOneMachineFollowsItsWANIP(t *testing.T) {
	for name, read := range map[string]func(*testing.T) machineService{"systemd": systemdService, "compose": composeService} {
		t.Run(name, func(t *testing.T) {
			r := &rig{T: t, dir: t.TempDir()}
			r.repo = value(gittest.Init(filepath.Join(r.dir, "var/repo.git"), "main"))(t)
			value(r.repo.Commit("main", "", "Start", map[string]string{"README.md": "DNS\n"}))(t)
			r.github = githubtest.NewServer(r.repo, githubtest.Options{})
			t.Cleanup(r.github.Close)
			gandi := ganditest.NewServer(ganditest.Options{Token: machineCredentials["gandi-token"]})
			t.Cleanup(gandi.Close)
			gandi.Put("example.com")
			detector := value(wantest.NewHTTP(netip.MustParseAddr("203.0.113.7")))(t)
			t.Cleanup(detector.Close)

			service := read(t)
			service.config = replaced(t, regexp.MustCompile(`"[\d.]*:8080"`).ReplaceAllString(service.config, `"127.0.0.1:0"`),
				`"https://github.com/OWNER/REPOSITORY.git"`, "/var/repo.git, interval: 200ms",
				"repository: OWNER/REPOSITORY", fmt.Sprintf("repository: acme/dns\n  apiURL: %q", r.github.URL),
				"type: gandi,", fmt.Sprintf("type: gandi, url: %q,", gandi.URL),
				`["https://api64.ipify.org", "https://icanhazip.com", "stun:stun.l.google.com:19302"]`,
				fmt.Sprintf("[%q]\n  interval: 100ms", detector.URL),
			)
			untilHome := func(address string) {
				r.until("home.example.com to be "+address, func() bool {
					for _, set := range gandi.Records("example.com") {
						if set.Name == "home" && set.Type == "A" {
							return sameRecords(set.Values, []string{address})
						}
					}
					return false
				})
			}

			r.land(map[string]string{
				"zones/_policy.yaml": pageExample(t, installingPage, "# zones/_policy.yaml"),
				"zones/home.yaml":    pageExample(t, installingPage, "# zones/home.yaml"),
			})
			controller := r.startService(service)
			untilHome("203.0.113.7")
			detector.Set(netip.MustParseAddr("203.0.113.8"))
			untilHome("203.0.113.8")

			if exit := controller.end(syscall.SIGTERM); exit != 0 {
				t.Errorf("exit %d on SIGTERM, which the service manager takes for a failure", exit)
			}
			if fileText(filepath.Join(r.dir, service.writableDir, "state.json")) == "" {
				t.Errorf("the state is not kept in %s", service.writableDir)
			}
		})
	}
}
