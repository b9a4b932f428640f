package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
)

// app is what the commands share: the streams, the shared flags and, once loaded, the configuration.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	configPath string
	dir        string
	output     format
	wanIPs     wanFlag
	manifests  string

	// config is the default one until loadConfig is called.
	config *config.Config
}

// exitCode ends a command that has already said all there is to say.
type exitCode int

const (
	exitError   exitCode = 1
	exitChanges exitCode = 2
)

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

// run is the whole program. It returns the exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, config: config.Default()}
	defer a.closeProviders(ctx)
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra reads os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	var code exitCode
	if err := root.ExecuteContext(ctx); err != nil && !errors.As(err, &code) {
		a.warnf("%v", err)
		code = exitError
	}
	return int(code)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "zonegate",
		Short: "Keep DNS equal to what a Git repository says",
		Long: `Zonegate keeps DNS equal to what a Git repository says.

To see it work, run "zonegate demo". To start a repository, run "zonegate init".`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("zonegate {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
	})

	a.output = formatText
	flags := root.PersistentFlags()
	flags.StringVar(&a.configPath, "config", "", "the operator's configuration `FILE` (default $ZONEGATE_CONFIG)")
	flags.StringVar(&a.dir, "dir", "zones", "the `DIR` that holds the policy and the team files")
	flags.VarP(&a.output, "output", "o", "the `FORMAT` of the result: text, json or markdown")
	flags.Var(&a.wanIPs, "wan-ip", "use this `IP` instead of detecting one; give it twice for IPv4 and IPv6")
	flags.StringVar(&a.manifests, "manifests", "", "read the cluster's objects from a `FILE`, as kubectl get -o yaml prints them")
	// This fails only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formatNames, cobra.ShellCompDirectiveNoFileComp))

	root.AddCommand(a.demoCommand(), a.initCommand(), a.validateCommand(), a.planCommand(), a.applyCommand(), a.pinCommand(), a.unpinCommand(),
		a.runCommand(), a.statusCommand(), a.explainCommand(), a.historyCommand(), a.auditCommand(), a.doctorCommand(), a.importCommand(), a.codeOwnersCommand(), a.schemaCommand(), a.versionCommand(), a.completionCommand())
	return root
}

// onlyFlags refuses an argument to a command that reads files. It is most likely a path, which cobra would call an unknown command.
func onlyFlags(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("%s takes no argument, but got %q; name the zones directory with --dir, and the configuration with --config", cmd.Name(), args[0])
}

func (a *app) loadConfig() error {
	path := a.configFile()
	if path == "" {
		return nil
	}
	loaded, err := config.Load(path)
	if err == nil {
		a.config = loaded
	}
	return err
}

// configFile returns "" if no configuration is given.
func (a *app) configFile() string { return cmp.Or(a.configPath, os.Getenv("ZONEGATE_CONFIG")) }

// warnf writes a line to stderr, without credentials.
func (a *app) warnf(format string, args ...any) {
	fmt.Fprintln(a.stderr, "zonegate:", a.config.Redactor.Redact(fmt.Sprintf(format, args...)))
}
