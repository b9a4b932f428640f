package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

// guide follows a guide of the manual as its reader would, from an empty home directory. It takes the page's fenced blocks in order:
//
//   - an sh block is run by bash, which keeps its directory and its variables from block to block;
//   - a yaml block that begins with "# PATH" is saved as that file;
//   - a diff block that begins with "# PATH" edits that file;
//   - a text block has lines that the last output must hold.
//
// There is neither systemd nor a node here, so startUnit and startPod do their part.
type guide struct {
	*rig
	kube *kubetest.Cluster
	// namespace stands for the guide's "zonegate", which other tests use.
	namespace string
	// home is the reader's home directory, and root stands for the machine's "/".
	home, root string
	env        []string

	blocks []guideBlock
	// output is that of the last sh block, or the last comment that was read.
	output string
}

type guideBlock struct{ language, text string }

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	systemPath  = regexp.MustCompile(`([\s:=])/(etc|run|usr|var)/`)
)

func newGuide(r *rig, kube *kubetest.Cluster, namespace string) *guide {
	// These two skip the test if the program is missing.
	value(kubetest.OfflineHelm(r.T, "version"))(r)
	runGit(r.T, "version")
	g := &guide{rig: r, kube: kube, namespace: namespace, home: r.TempDir(), root: r.TempDir()}
	g.check(os.Symlink(value(filepath.Abs(moduleRoot))(r), filepath.Join(g.home, "zonegate")))
	g.saveToken("github-token", githubtest.DefaultToken)

	binary := cmp.Or(*program, value(os.Executable())(r))
	g.installCommand("zonegate", fmt.Sprintf(`%s=1 exec %s "$@"`, asProgram, shellWord(binary)))
	g.installCommand("sudo", `exec "$@"`)
	g.installCommand("systemctl", `echo systemctl "$@"`)
	g.write(filepath.Join(g.home, ".gitconfig"), fmt.Sprintf(`[user]
	name = Reader
	email = reader@example.com
[url %q]
	insteadOf = https://github.com/acme/dns.git
`, r.repo.Path()))
	g.write(filepath.Join(g.root, "shell-state"), "")

	// Requests for loopback addresses go past a proxy, so this one gets only those for a service that has no stand-in.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.Errorf("the guide called %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	r.Cleanup(proxy.Close)
	r.Setenv("HTTPS_PROXY", proxy.URL)
	r.Setenv("HTTP_PROXY", proxy.URL)
	r.Setenv("POD_NAMESPACE", namespace)
	g.env = []string{
		"HOME=" + g.home, "PATH=" + filepath.Join(g.root, "bin") + ":" + os.Getenv("PATH"), "KUBECONFIG=" + kube.Kubeconfig,
		"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
	}
	return g
}

func (g *guide) write(name, text string) {
	g.Helper()
	g.check(os.MkdirAll(filepath.Dir(name), 0o700))
	g.check(os.WriteFile(name, []byte(text), 0o600))
}

// installCommand puts a shell script on the reader's PATH.
func (g *guide) installCommand(name, script string) {
	g.Helper()
	file := filepath.Join(g.root, "bin", name)
	g.write(file, "#!/bin/sh\n"+script+"\n")
	g.check(os.Chmod(file, 0o700))
}

func (g *guide) saveToken(name, secret string) {
	g.write(filepath.Join(g.home, "tokens", name), secret+"\n")
}

// rerooted moves the machine's own paths into the test's directory.
func (g *guide) rerooted(text string) string {
	return systemPath.ReplaceAllString(text, "${1}"+g.root+"/${2}/")
}

// read opens a page, with GitHub and each old text replaced by a stand-in.
func (g *guide) read(page string, oldNew ...string) {
	g.Helper()
	text := replaced(g, fileText(filepath.Join(moduleRoot, "docs", page)), slices.Concat(oldNew, g.githubStandIn())...)
	if strings.Contains(text, "helm install") {
		text = replaced(g, text,
			"kubectl exec --namespace zonegate deploy/zonegate -- /zonegate", "POD_NAMESPACE="+g.namespace+" zonegate --config "+g.podConfig(),
			"namespace zonegate", "namespace "+g.namespace,
			// No pod would ever become ready.
			" --wait", "")
	}
	for _, match := range fencedBlock.FindAllStringSubmatch(text, -1) {
		g.blocks = append(g.blocks, guideBlock{language: match[1], text: match[2]})
	}
}

func (r *rig) githubStandIn() []string {
	return []string{
		`"https://github.com/acme/dns.git"`, fmt.Sprintf("%q, interval: 200ms", r.repo.Path()),
		"type: github,", fmt.Sprintf("type: github, apiURL: %q,", r.github.URL),
	}
}

// through follows the page to the end of the next block that holds the text.
func (g *guide) through(text string) {
	g.Helper()
	g.follow(g.before(text), 0)
}

// throughFailure is through for a block whose last command must exit 1.
func (g *guide) throughFailure(text string) {
	g.Helper()
	g.follow(g.before(text), 1)
}

// before follows the page up to the next block that holds the text, and takes that block off the page.
func (g *guide) before(text string) guideBlock {
	g.Helper()
	at := slices.IndexFunc(g.blocks, func(block guideBlock) bool { return strings.Contains(block.text, text) })
	if at < 0 {
		g.Fatalf("the rest of the page has no block with %q", text)
	}
	for _, block := range g.blocks[:at] {
		g.follow(block, 0)
	}
	found := g.blocks[at]
	g.blocks = g.blocks[at+1:]
	return found
}

// toTheEnd follows the rest of the page.
func (g *guide) toTheEnd() {
	g.Helper()
	for _, block := range g.blocks {
		g.follow(block, 0)
	}
	g.blocks = nil
}

func (g *guide) follow(block guideBlock, wantExit int) {
	g.Helper()
	header, body, _ := strings.Cut(block.text, "\n")
	name, isFile := strings.CutPrefix(header, "# ")
	switch {
	case block.language == "sh":
		g.output = g.shell(g.rerooted(block.text), wantExit)
		g.Logf("%s%s", block.text, g.output)
	case block.language == "text":
		for line := range strings.Lines(block.text) {
			wantText(g.T, strings.Join(strings.Fields(g.output), " "), strings.Join(strings.Fields(line), " "))
		}
	case block.language == "yaml" && name == "values.yaml":
		g.write(g.path(name), block.text) // its paths are the pod's, which startPod moves
	case block.language == "yaml" && isFile:
		g.write(g.path(name), g.rerooted(block.text))
	case block.language == "diff" && isFile:
		g.write(g.path(name), replaced(g, fileText(g.path(name)), diffSide(body, '+'), diffSide(body, '-')))
	default:
		g.Fatalf("cannot follow this %s block:\n%s", block.language, block.text)
	}
}

// diffSide returns the text of a diff without the lines that have a sign.
func diffSide(diff string, without byte) string {
	var text strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != without {
			text.WriteString(line[1:])
		}
	}
	return text.String()
}

// shell runs a script where the last one ended, and returns all that it printed.
func (g *guide) shell(script string, wantExit int) string {
	g.Helper()
	const session = `set -e -o pipefail
state=$1
source "$state"
trap '{ export -p; printf "cd %q\n" "$PWD"; } > "$state"' EXIT
`
	// Bash would let the first part of "a && b" fail.
	cmd := exec.CommandContext(g.Context(), "bash", "-c", session+strings.ReplaceAll(script, " && ", "\n"), "bash", filepath.Join(g.root, "shell-state"))
	cmd.Dir, cmd.Env = g.home, g.env
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantExit {
		g.Fatalf("%s\nwant exit %d, got %v:\n%s", script, wantExit, err, output)
	}
	return string(output)
}

// path finds a file from the reader's directory.
func (g *guide) path(name string) string {
	return filepath.Join(strings.TrimSpace(g.shell("pwd", 0)), name)
}

// openPull opens a pull request with the changes of the branch that the reader has pushed.
func (g *guide) openPull() int {
	g.Helper()
	files := map[string]string{}
	for name := range strings.FieldsSeq(g.shell("git diff --name-only origin/main @{upstream}", 0)) {
		files[name] = fileText(g.path(name))
	}
	return g.open(files)
}

// readComment waits for a comment with all the parts, and makes it the output that the page's next text block is about.
func (g *guide) readComment(number int, parts ...string) {
	g.Helper()
	g.output = g.untilComment(number, parts...).Body
}

// startUnit does what systemd would with the installed unit: it hands over the credentials, and runs the command.
func (g *guide) startUnit() *process {
	g.Helper()
	var args []string
	for line := range strings.Lines(g.rerooted(fileText(filepath.Join(g.root, "etc/systemd/system/zonegate.service")))) {
		switch key, setting, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "LoadCredential":
			name, source, _ := strings.Cut(setting, ":")
			g.write(filepath.Join(g.root, "run/credentials/zonegate.service", name), string(value(os.ReadFile(source))(g)))
		case "ExecStart":
			args = strings.Fields(setting)[1:]
		}
	}
	return g.start("unit", args...)
}

func (g *guide) podConfig() string { return filepath.Join(g.root, "pod/zonegate.yaml") }

// startPod does what a node would with the installed chart: it mounts the configuration and the Secret, and runs the controller
// under the service account.
func (g *guide) startPod() *process {
	g.Helper()
	get := func(object, path string) string {
		return g.kube.Kubectl("get", object, "--namespace", g.namespace, "--output", "jsonpath="+path)
	}
	volume := func(name, field string) string {
		return get("deployment/zonegate", fmt.Sprintf("{.spec.template.spec.volumes[?(@.name==%q)].%s}", name, field))
	}
	mounts := strings.NewReplacer("/etc/zonegate", g.root+"/pod/etc", "/var/lib/zonegate", g.root+"/pod/state")
	var secrets map[string][]byte
	g.check(json.Unmarshal([]byte(get("secret/"+volume("credentials", "secret.secretName"), "{.data}")), &secrets))
	for name, secret := range secrets {
		g.write(mounts.Replace("/etc/zonegate/credentials/"+name), string(secret))
	}
	var config map[string]any
	g.check(yaml.Unmarshal([]byte(mounts.Replace(get("configmap/"+volume("config", "configMap.name"), `{.data.zonegate\.yaml}`))), &config))
	config["cluster"] = map[string]string{"kubeconfig": g.kube.KubeconfigFor(g.namespace, "zonegate")}
	config["listen"] = map[string]string{"status": "127.0.0.1:0"}
	g.write(g.podConfig(), string(value(yaml.Marshal(config))(g)))
	pod := g.start("pod", "run", "--config", g.podConfig())
	g.Cleanup(func() { pod.end(syscall.SIGTERM) })
	return pod
}

// untilReady waits for that many teams to be Ready in the cluster.
func (g *guide) untilReady(teams int) {
	g.Helper()
	g.until("the teams to be Ready", func() bool {
		return strings.Count(g.kube.Kubectl("get", "dnssyncs", "--namespace", g.namespace), " Ready ") == teams
	})
}
