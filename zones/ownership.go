package zones

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/yamlfile"
)

// Ownership says which of a zone's record sets are Zonegate's.
type Ownership string

// In a Shared zone Zonegate owns the sets that it has marked; in an Exclusive one, every granted name.
const (
	Shared    Ownership = "shared"
	Exclusive Ownership = "exclusive"
)

// OwnershipAt returns the zone's ownership at one of its providers.
func (z ZonePolicy) OwnershipAt(provider string) Ownership {
	if ownership, listed := z.OwnershipByProvider[provider]; listed {
		return ownership
	}
	return z.Ownership
}

// ProvidersWith returns the providers at which the zone has that ownership.
func (z ZonePolicy) ProvidersWith(ownership Ownership) []string {
	return slices.DeleteFunc(slices.Clone(z.Providers), func(provider string) bool { return z.OwnershipAt(provider) != ownership })
}

// parseOwnership reads one word for all of a zone's providers, or a mapping that gives some of them their own.
func parseOwnership(doc *yamlfile.Doc, node *yaml.Node, providers []string) (Ownership, map[string]Ownership) {
	if node == nil || !yamlfile.IsMapping(node) {
		if ownership, ok := yamlfile.Choice(doc, node, "ownership", Shared, Exclusive); ok {
			return ownership, nil
		}
		return Shared, nil
	}
	byProvider := map[string]Ownership{}
	entries, _ := doc.Entries(node, "ownership")
	for _, entry := range entries {
		provider, ok := yamlfile.Scalar(doc, entry.Key, "ownership", plainWord.parse)
		if !ok {
			continue
		}
		// With no providers, the list has an error of its own.
		if len(providers) > 0 && !slices.Contains(providers, provider) {
			doc.Errorf(entry.Key, "ownership names %q, which is not one of the zone's providers; %s", provider, yamlfile.Suggest(provider, providers))
		}
		if ownership, ok := yamlfile.Choice(doc, entry.Value, "the ownership at "+provider, Shared, Exclusive); ok {
			byProvider[provider] = ownership
		}
	}
	return Shared, byProvider
}
