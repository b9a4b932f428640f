package zones

import (
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

type (
	schema  = yamlfile.Schema
	schemas = map[string]yamlfile.Schema
)

func (w word) schema() schema { return yamlfile.PatternSchema(w.pattern().String()) }

func approveSchema() schema {
	return yamlfile.ListSchema(yamlfile.PatternSchema(`^[0-9a-fA-F]{12}$`), 0).About("Ids of held plans, as the plan prints them. Each applies its changes once.")
}

func ttlSchema() schema {
	return yamlfile.CountSchema().With("maximum", record.MaxTTL).With("pattern", `^\s*([0-9]+|([0-9]+[smhdwSMHDW])+)\s*$`).
		About("Seconds, or a duration such as 5m, 1h or 1d.")
}

// TeamSchema returns the JSON Schema of a team's file.
func TeamSchema() yamlfile.Schema {
	text := yamlfile.TextSchema()
	// A name such as null is a name.
	name := schema{"type": []string{"string", "number", "boolean", "null"}, "minLength": 1}
	ttl := ttlSchema()
	ttlOrAuto := ttl.With("pattern", `^\s*([0-9]+|([0-9]+[smhdwSMHDW])+|`+yamlfile.AnyCase("auto")+`)\s*$`).
		About("Seconds, a duration such as 5m, 1h or 1d, or auto.")
	providers := yamlfile.ListSchema(plainWord.schema(), 1).About("Publishes at only these of the zone's providers.")
	note := text.About("Free text, for people.")
	values := yamlfile.ListSchema(text.With("minLength", 1), 1).About("One value or a list, as zone-file text. A target that holds a dot is absolute. TXT is the literal text.")
	address := yamlfile.ChoiceSchema(addressChoices...).About("Which addresses of Nodes or a Service: external (the default), or internal, which for a Service is its cluster IP.")
	silence := yamlfile.ListSchema(yamlfile.ChoiceSchema(record.SilenceableCodes()...), 0)
	object := yamlfile.AnyCase("nodes") + "|" + yamlfile.AnyCase(Node) + "/[^/]+|" + yamlfile.AnyCase(followedKinds...) + "/[^/]+/[^/]+"
	source := schema{"type": "string", "pattern": "^(" + yamlfile.AnyCase("wan") + "|([^/:]+: *)?(" + object + "))$"}
	needs := func(keys ...string) schema { return schema{"required": keys} }

	rec := yamlfile.FieldsSchema(recordKeys, schemas{
		"name":   name.About(`Relative to the zone, or in full. Quote "@" (the apex) and "*.a".`),
		"type":   yamlfile.ChoiceSchema(allTypes...).About("The record type. Required, except with from."),
		"value":  values,
		"values": values,
		"from": yamlfile.ListSchema(source, 1).
			About("Follows a source in place of values, or a list of them: wan, nodes, node/NAME, or KIND/NAMESPACE/NAME such as service/team-a/api. CLUSTER: may go in front."),
		"suffix":    text.About(`With from: wan, the end of an IPv6 address in the WAN's /64, such as "::10". "::5:0:0:0:10/56" is for a /56.`),
		"labels":    text.About("With from: nodes, a selector of their labels, such as role=edge."),
		"address":   address,
		"ttl":       ttlOrAuto,
		"proxied":   yamlfile.BoolSchema().About("Serves the name through the provider's proxy, if it has one. Left out here and in the block, what is live stays."),
		"providers": providers,
		"adopt":     yamlfile.BoolSchema().About("Overwrites an unmarked live set that differs."),
		"note":      note,
		"silence":   silence.About("Codes of the warnings that are not shown for this record."),
	}, "name").With("oneOf", []schema{needs("value"), needs("values"), needs("from")}).
		With("dependencies", map[string][]string{"value": {"type"}, "values": {"type"}})

	rule := yamlfile.FieldsSchema(ruleKeys, schemas{
		"kind":        yamlfile.ChoiceSchema(discoveredKinds...).About("The kind of object whose hosts are published."),
		"namespace":   namespaceWord.schema().About("Only objects in this namespace."),
		"class":       text.About("Only this ingress, load balancer or Gateway class."),
		"address":     address,
		"labels":      text.About("A selector of labels, such as dns=public."),
		"annotations": text.About("A selector of annotations, in the syntax of labels."),
		"clusters":    yamlfile.ListSchema(clusterWord.schema(), 1).About("The clusters to look in. The default is the home cluster, local."),
		"gateway":     yamlfile.PatternSchema(`^[^/]+/[^/]+$`).About("For routes, only this Gateway, as NAMESPACE/NAME."),
		"proxied":     yamlfile.BoolSchema().About("Serves the names through the provider's proxy, if it has one."),
		"target":      text.About("Publishes wan, a host, comma-separated addresses or a source such as service/team-a/traefik, in place of the object's address."),
		"ttl":         ttl,
		"providers":   providers,
		"note":        note,
	}, "kind")

	return yamlfile.FieldsSchema(teamFileKeys, schemas{
		"strategy": yamlfile.ChoiceSchema(strategies...).About("FullSync (the default) applies the plan, DryRun holds it, and Disabled makes none."),
		"approve":  approveSchema(),
		"templates": yamlfile.EntriesSchema(yamlfile.ListSchema(rec, 0)).With("propertyNames", plainWord.schema()).
			About("Named lists of records, for the blocks of this file to use."),
		"zones": yamlfile.EntriesSchema(yamlfile.FieldsSchema(blockKeys, schemas{
			"use":       yamlfile.ListSchema(plainWord.schema(), 0).About("Templates whose records the block gets. Its own record of the same name and type wins."),
			"ttl":       ttlOrAuto.About("The TTL of records that give none: seconds, 5m, 1h, 1d, or auto. The default is 300."),
			"proxied":   yamlfile.BoolSchema().About("The default for the block's A, AAAA, CNAME and ALIAS records, discovered ones included."),
			"silence":   silence.About("Codes of the warnings that are not shown for the block's records, discovered ones included."),
			"records":   yamlfile.ListSchema(rec, 0).About("The team's record sets in this zone."),
			"discover":  yamlfile.ListSchema(rule, 0).About("Rules that publish the hosts of cluster objects."),
			"ephemeral": yamlfile.ListSchema(name, 0).About("Names at and below which discovered sets come and go without counting for the deletion guard."),
		})).About("The team's records, by zone. {} declares nothing."),
	}, "zones").Root("Zonegate team file")
}

func ignoreItemSchema() schema {
	entry := yamlfile.FieldsSchema(ignoreEntryKeys, schemas{
		"name":  yamlfile.PatternSchema(`^(\*\.)?[^*@]+$`).About("Exactly this full name, and nothing below it."),
		"label": yamlfile.PatternSchema(`^(\*|[^*@.]+\.?)$`).About("Any name whose first label is this, such as _acme-challenge."),
		"types": yamlfile.ListSchema(yamlfile.ChoiceSchema(allTypes...), 1).About("Only the sets of these types. Left out, all of them."),
	}).With("oneOf", []schema{{"required": []string{"name"}}, {"required": []string{"label"}}})
	return schema{"if": schema{"type": "object"}, "then": entry, "else": yamlfile.PatternSchema(`^[^*]+$`)}
}

func ownershipSchema() schema {
	word := yamlfile.ChoiceSchema(Shared, Exclusive)
	return schema{"if": schema{"type": "object"}, "then": yamlfile.EntriesSchema(word), "else": word}
}

// PolicySchema returns the JSON Schema of _policy.yaml.
func PolicySchema() yamlfile.Schema {
	names := yamlfile.ListSchema(yamlfile.PatternSchema(`^[^*]+$`), 0)
	reviewers := yamlfile.ListSchema(reviewerWord.schema(), 0)
	zone := yamlfile.FieldsSchema(zonePolicyKeys, schemas{
		"providers":    yamlfile.ListSchema(plainWord.schema(), 1).About("Names from the operator's configuration. Two or more make a split horizon."),
		"ownership":    ownershipSchema().About("shared (the default) touches only marked sets; exclusive makes Git the whole zone. One word, or one for each provider."),
		"ignore":       yamlfile.ListSchema(ignoreItemSchema(), 0).About("What is never written or deleted: a full name with all below it, {name, types} or {label, types}."),
		"maxDeletes":   yamlfile.CountSchema().With("default", defaultMaxDeletes).About("More deletions at once than this wait for approval."),
		"takeOverFrom": yamlfile.ListSchema(ownerWord.schema(), 0).About("Owner ids whose sets may be taken over, such as external-dns:default."),
		"externalDNS": yamlfile.FieldsSchema(externalDNSKeys, schemas{
			"prefix":   affixWord.schema().About("external-dns's --txt-prefix."),
			"suffix":   affixWord.schema().About("external-dns's --txt-suffix."),
			"wildcard": affixWord.schema().About("external-dns's --txt-wildcard-replacement."),
			"guess":    yamlfile.BoolSchema().About("Protects whatever a marker of an unknown naming may be for. On unless a naming is given."),
		}).About("How external-dns names its markers in this zone."),
	}, "providers")
	team := yamlfile.FieldsSchema(teamPolicyKeys, schemas{
		"names":      names.About("Grants. Each covers the name and all below it; the longest wins."),
		"namespaces": yamlfile.ListSchema(namespacesWord.schema(), 0).About(`The only namespaces that the team may read. "*" stands for any text, and "us:team-b" is in the cluster us.`),
		"nodes":      yamlfile.BoolSchema().About("Lets the team read Nodes."),
		"types":      yamlfile.ListSchema(yamlfile.ChoiceSchema(allTypes...), 1).About("The only types that the team may publish. Left out, all of them."),
		"ttl":        yamlfile.FieldsSchema(ttlLimitKeys, schemas{"min": ttlSchema(), "max": ttlSchema()}).About("The lowest and the highest TTL that the team may use."),
		"addTXT":     names.About("Full names, held by other teams, at which the team may add values to the TXT."),
		"wildcards":  yamlfile.BoolSchema().About("false forbids the team to publish wildcards."),
		"reviewers":  reviewers.About("Who reviews the team's files."),
		"maxDeletes": yamlfile.CountSchema().With("default", DefaultTeamMaxDeletes).About("More deletions at once than this, over all the team's zones, wait for approval."),
	}, "names")
	return yamlfile.FieldsSchema(policyKeys, schemas{
		"zones":   yamlfile.EntriesSchema(zone).About("The zones, by name."),
		"teams":   yamlfile.EntriesSchema(team).With("propertyNames", plainWord.schema()).About("The teams, each named as its file is."),
		"admins":  reviewers.About("Who reviews this file."),
		"approve": approveSchema(),
		"freeze":  freezeSchema(),
	}, "zones", "teams").Root("Zonegate policy")
}
