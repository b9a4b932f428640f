package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/zones/record"
)

// pinFlags are what pin takes beside the place of the name.
type pinFlags struct {
	typ, ttl, reason string
	values           []string
	length, watch    time.Duration
}

func (a *app) pinCommand() *cobra.Command {
	var place pinPlace
	var given pinFlags
	cmd := &cobra.Command{
		Use:   "pin NAME",
		Short: "Make every controller leave a name alone for a time",
		Long: "Pin a name at each of its zone's providers and then, if asked, set its value. When the pin expires, Git wins again.\n" +
			"This needs only the configuration and the providers: neither Git nor a cluster.",
		Example: `  zonegate pin www.example.com --type A --value 192.0.2.7 --for 2h --reason "failover"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := given.check(); err != nil {
				return err
			}
			// The stored time has whole seconds, and the pin must not be shorter than was asked.
			until := time.Now().UTC().Add(given.length + time.Second - 1).Truncate(time.Second)
			return a.atEachProvider(cmd.Context(), place, args[0], func(ctx context.Context, site pinSite) (pinResult, error) {
				return a.pinAt(ctx, site, given, until)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&given.typ, "type", "", "the `TYPE` of the value")
	flags.StringArrayVar(&given.values, "value", nil, "a `VALUE` for the name, written as in a team's file; give it once for each")
	flags.StringVar(&given.ttl, "ttl", "", "the value's `TTL` (default: the live one, or 300)")
	flags.DurationVar(&given.length, "for", 0, "how long the pin holds, as a `DURATION` such as 30m or 2h")
	flags.StringVar(&given.reason, "reason", "", "why, as a short `TEXT` that anyone can read in DNS")
	flags.DurationVar(&given.watch, "watch", reconcile.PinLookInterval+time.Second,
		"set the value again if an apply that was under way undoes it within this `DURATION`; at most a tenth of --for")
	place.addFlags(flags)
	return cmd
}

func (a *app) unpinCommand() *cobra.Command {
	var place pinPlace
	cmd := &cobra.Command{
		Use:   "unpin NAME",
		Short: "End a pin early",
		Long:  "Remove a name's pin at each of its zone's providers. The next pass or apply then makes the name as Git says.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.atEachProvider(cmd.Context(), place, args[0], func(ctx context.Context, site pinSite) (pinResult, error) {
				found, err := reconcile.Unpin(ctx, site.provider, site.Target, site.name, site.live)
				if !found {
					return site.result(wasNotPinned), nil
				}
				return site.result(isUnpinned), err
			})
		},
	}
	place.addFlags(cmd.Flags())
	return cmd
}

func (f pinFlags) check() error {
	switch {
	case f.length < time.Second:
		return errors.New("say how long the pin holds, such as --for 2h; it must be at least a second")
	case strings.TrimSpace(f.reason) == "":
		return errors.New("say why with --reason; whoever finds the pin will want to know")
	case (f.typ == "") != (len(f.values) == 0):
		return errors.New("give --type and --value together, or neither to keep what is live")
	case f.ttl != "" && f.typ == "":
		return errors.New("--ttl is for the value; give --type and --value too")
	}
	return nil
}

// value returns nil if none is given.
func (f pinFlags) value(name, zone record.Name) (*record.Set, error) {
	if f.typ == "" {
		return nil, nil
	}
	typ := record.Type(strings.ToUpper(f.typ))
	if !typ.Known() {
		return nil, fmt.Errorf("%.20q is not a record type that Zonegate manages", f.typ)
	}
	var values []record.Value
	for _, text := range f.values {
		value, err := record.ParseExactValue(typ, text, zone)
		if err != nil {
			return nil, fmt.Errorf("--value: %w", err)
		}
		values = append(values, value)
	}
	set := record.NewExactSet(name, typ, 0, values...)
	switch {
	case typ.IsSingle() && len(set.Values) > 1:
		return nil, fmt.Errorf("a %s has one value", typ)
	case set.LeadsToItself():
		return nil, fmt.Errorf("%s would lead to itself", set.Key())
	case set.Key().Reserved(zone):
		return nil, fmt.Errorf("%s is the provider's own", set.Key())
	case typ == record.CNAME && name == zone:
		return nil, errors.New("a zone's apex cannot have a CNAME; give addresses, or an ALIAS if the provider has that type")
	case f.ttl == "":
		return &set, nil
	}
	ttl, err := record.ParseTTL(f.ttl)
	if err != nil {
		return nil, fmt.Errorf("--ttl: %w", err)
	}
	if ttl == 0 {
		return nil, errors.New("--ttl must be at least 1")
	}
	set.TTL = ttl
	return &set, nil
}

// pinAt writes the pin and the value at one provider. A pass that listed the zone just before the pin may still write the
// name, so the zone is read once more when any such pass has either written or seen the pin.
func (a *app) pinAt(ctx context.Context, site pinSite, given pinFlags, until time.Time) (pinResult, error) {
	value, err := given.value(site.name, site.Zone)
	if err != nil {
		return pinResult{}, err
	}
	request := reconcile.PinRequest{
		Target: site.Target, Pin: reconcile.Pin{Name: site.name, Until: until, Reason: strings.TrimSpace(given.reason)},
		Value: value, Owner: a.config.Owner, Setting: site.setting,
	}
	live, err := request.Write(ctx, site.provider, site.live)
	if err != nil {
		return pinResult{}, err
	}
	if watch := min(given.watch, given.length/10); value != nil && watch > 0 {
		site.say("the value is set at %s; watching it for %s", site.Provider, watch)
		if err := delay.Sleep(ctx, watch); err != nil {
			return pinResult{}, fmt.Errorf("%w after the pin and the value were written", errInterrupted)
		}
		if live, err = site.provider.Read(ctx, site.Zone); err != nil {
			return pinResult{}, fmt.Errorf("the pin and the value were written, but cannot be read again: %w", err)
		}
		if live, err = request.Write(ctx, site.provider, live); err != nil {
			return pinResult{}, err
		}
	}
	if !request.Reverts(live, new(site.provider.Limits())) {
		site.say("%s has no ownership mark at %s: unless a team holds it in an exclusive zone, it keeps this value when the pin ends", value.Key(), site.Provider)
	}
	result := site.result(isPinned)
	result.Until, result.Reason = until, request.Reason
	for _, set := range live {
		if set.Name == site.name {
			result.Live = append(result.Live, pinnedSet{Type: set.Type, TTL: set.TTL, Values: set.ShownValues()})
		}
	}
	slices.SortFunc(result.Live, func(a, b pinnedSet) int { return strings.Compare(string(a.Type), string(b.Type)) })
	return result, nil
}

// pinState is how pin or unpin has left a name at one provider.
type pinState string

const (
	isPinned     pinState = "pinned"
	isUnpinned   pinState = "unpinned"
	wasNotPinned pinState = "not-pinned"
)

// pinResult is one entry of the output. Its JSON is a public contract.
type pinResult struct {
	Name     record.Name `json:"name"`
	Zone     record.Name `json:"zone"`
	Provider string      `json:"provider"`
	State    pinState    `json:"state"`
	Until    time.Time   `json:"until,omitzero"`
	Reason   string      `json:"reason,omitempty"`
	// Live is all that a pinned name has now, so that an AAAA which still leads elsewhere is seen.
	Live []pinnedSet `json:"live,omitempty"`
}

type pinnedSet struct {
	Type   record.Type `json:"type"`
	TTL    uint32      `json:"ttl"`
	Values []string    `json:"values"`
}

func (a *app) writePinResults(results []pinResult) error {
	if a.output == formatJSON {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(struct {
			Pins []pinResult `json:"pins"`
		}{Pins: results})
	}
	var text strings.Builder
	for _, r := range results {
		switch r.State {
		case isPinned:
			fmt.Fprintf(&text, "%s is pinned at %s until %s.\n", r.Name, r.Provider, r.Until.Format(time.RFC3339))
		case isUnpinned:
			fmt.Fprintf(&text, "%s is unpinned at %s. The next resync or apply makes it as Git says.\n", r.Name, r.Provider)
		case wasNotPinned:
			fmt.Fprintf(&text, "%s has no pin at %s.\n", r.Name, r.Provider)
		}
		for _, set := range r.Live {
			fmt.Fprintf(&text, "    %s %d %q\n", set.Type, set.TTL, set.Values)
		}
	}
	_, err := fmt.Fprint(a.stdout, text.String())
	return err
}
