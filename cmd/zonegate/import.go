package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/importer"
	"github.com/zonegate/zonegate/zones/record"
)

// importJob is one run of the import command.
type importJob struct {
	*app
	from, path, out, team, provider string
	includeAnywhere                 bool
	zone                            record.Name
	// tag is the split-horizon tag that --zone gives after "!", and ttl is --ttl. Each is nil if it is not given.
	tag *string
	ttl *uint32

	// estate is empty if there is no policy yet.
	estate   *zones.Estate
	horizons map[record.Name]string
	failures int
}

func (a *app) importCommand() *cobra.Command {
	job := &importJob{app: a, estate: &zones.Estate{}, horizons: map[record.Name]string{}}
	var zone, ttl string
	cmd := &cobra.Command{
		Use:   "import [PATH]",
		Short: "Turn existing zones into team files",
		Long: `Print a zone as a team file or, with --out, write many zones and their policy.
What cannot be expressed is listed on stderr and left as a comment. No file is overwritten.`,
		Example: `  zonegate import --from bind db.example.com > zones/platform.yaml
  zonegate import --from octodns --out zones ../octodns/config.yaml
  zonegate import --from dnscontrol --out zones ir.json
  zonegate import --from provider --config zonegate.yaml --zone example.com --out zones`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				job.path = args[0]
			}
			if cmd.Flags().Changed("ttl") {
				seconds, err := record.ParseTTL(ttl)
				if err != nil {
					return fmt.Errorf("--ttl: %w", err)
				}
				job.ttl = &seconds
			}
			if err := job.selectZone(zone); err != nil {
				return fmt.Errorf("--zone: %w", err)
			}
			return job.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&job.from, "from", "", "the `SOURCE`: bind, octodns, dnscontrol or provider")
	flags.StringVar(&zone, "zone", "", "the `ZONE` to import (default: what PATH holds)")
	flags.StringVar(&job.team, "team", "", "the `TEAM` that gets the records (default: split by the policy's grants, or platform)")
	flags.StringVar(&job.out, "out", "", "write the files into `DIR` instead of printing one")
	flags.StringVar(&job.provider, "provider", "", "the `NAME` of the provider to read from, and to put in a new policy")
	flags.StringVar(&ttl, "ttl", "", "the `TTL` of records whose source gives none (default: the source's own default, or 3600)")
	flags.BoolVar(&job.includeAnywhere, "include-anywhere", false, "let $INCLUDE and !include read files outside the folder")
	return cmd
}

// selectZone reads --zone, which for DNSControl may name one view, as in "example.com!inside".
func (j *importJob) selectZone(text string) (err error) {
	if text == "" {
		return nil
	}
	if name, tag, tagged := strings.Cut(text, "!"); tagged && j.from == "dnscontrol" {
		text = name
		j.tag = &tag
	}
	j.zone, err = record.ParseName(text)
	return err
}

func (j *importJob) run(ctx context.Context) error {
	switch {
	case !slices.Contains([]string{"bind", "octodns", "dnscontrol", "provider"}, j.from):
		return errors.New("--from: use bind, octodns, dnscontrol or provider")
	case j.from == "provider" && j.path != "":
		return errors.New("--from provider takes no PATH; name the zone with --zone")
	case j.from != "provider" && j.path == "":
		return fmt.Errorf("--from %s needs the PATH of a file or a folder", j.from)
	case j.output != formatText:
		return errors.New("import writes only team files; leave out --output, or name a folder with --out")
	}
	if err := j.loadPolicy(); err != nil {
		return err
	}
	found, err := j.read(ctx)
	switch {
	case err != nil:
		return err
	case len(found) == 0 && j.failures > 0:
		return exitError
	case len(found) == 0:
		return fmt.Errorf("found no zone to import in %s", cmp.Or(j.path, "the policy"))
	case len(found) > 1 && j.out == "" && len(zoneNames(found)) == 1:
		return fmt.Errorf("the zone has %d views; choose one with --zone '%s!TAG', or write them all with --out DIR", len(found), found[0].Name)
	case len(found) > 1 && j.out == "":
		return fmt.Errorf("there are %d zones; choose one with --zone, or write them all with --out DIR", len(zoneNames(found)))
	}
	options := importer.Options{Team: j.team, Provider: cmp.Or(j.provider, "local"), Horizons: j.horizons, Policy: j.estate.Policy}
	if j.estate.Policy == nil {
		options.Team = cmp.Or(j.team, "platform")
	}
	if j.out != "" {
		options.Declared = j.estate.Zones
	}
	result, err := importer.Arrange(found, options)
	if err != nil {
		return err
	}
	if j.out == "" && len(result.Files) > 1 {
		return fmt.Errorf("the policy splits the zone among %d teams; choose one with --team, or write them all with --out DIR", len(result.Files))
	}
	j.deliver(result)
	j.account(len(zoneNames(found)), result)
	if j.failures > 0 {
		return exitError
	}
	return nil
}

// zoneNames gives each name once, also for a zone that has several views.
func zoneNames(found []*importer.Zone) map[record.Name]bool {
	names := map[record.Name]bool{}
	for _, zone := range found {
		names[zone.Name] = true
	}
	return names
}

func (j *importJob) loadPolicy() (err error) {
	dir := cmp.Or(j.out, j.dir)
	for _, name := range []string{"_policy.yaml", "_policy.yml"} {
		if _, missing := os.Lstat(filepath.Join(dir, name)); missing != nil {
			continue
		}
		if j.estate, err = zones.LoadDir(dir); err == nil && j.estate.Policy == nil {
			err = fmt.Errorf("the policy cannot be read; fix it first: %s", j.estate.Problems()[0])
		}
		break
	}
	return err
}

func (j *importJob) fail(err error) {
	j.failures++
	j.warnf("%s", importer.Printable(err.Error()))
}

func (j *importJob) deliver(result *importer.Result) {
	files := result.Files
	if j.out != "" && j.estate.Policy == nil {
		files = append([]zones.File{{Path: "_policy.yaml", Data: []byte(result.Policy)}}, files...)
	}
	if len(files) == 0 {
		j.fail(errors.New("the policy grants none of the names to a team; add a grant, or give --team"))
	}
	for _, file := range files {
		var err error
		if target := filepath.Join(j.out, file.Path); j.out == "" {
			_, err = j.stdout.Write(file.Data)
		} else if err = createFile(target, string(file.Data)); err == nil {
			fmt.Fprintf(j.stdout, "created %s\n", target)
		} else if errors.Is(err, fs.ErrExist) {
			err = fmt.Errorf("%s exists, so its records were not written; import without --out, and add what you need to it", target)
		}
		if err != nil {
			j.fail(err)
		}
	}
}

// account tells what became of every record set.
func (j *importJob) account(zoneCount int, result *importer.Result) {
	for _, note := range result.Notes {
		fmt.Fprintln(j.stderr, importer.Printable(fmt.Sprintf("%s: note: %s", note.Position, note.Message)))
	}
	for _, skipped := range result.Skipped {
		fmt.Fprintln(j.stderr, "skipped", skipped)
	}
	if j.estate.Policy != nil && result.Policy != "" {
		fmt.Fprintf(j.stderr, "Merge this into %s:\n%s", j.estate.Policy.Path, result.Policy)
	}
	fmt.Fprintf(j.stderr, "Zones: %d. Record sets: %d imported, %d skipped, %d left to the provider (SOA, apex NS, DNSSEC)",
		zoneCount, result.Imported, len(result.Skipped), result.Reserved)
	if result.Marks > 0 {
		fmt.Fprintf(j.stderr, ", %d ownership marks left out", result.Marks)
	}
	if j.failures > 0 {
		fmt.Fprintf(j.stderr, ". Not read or not written: %d, see above", j.failures)
	}
	fmt.Fprintln(j.stderr, ".")
}
