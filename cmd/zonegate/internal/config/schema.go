package config

import (
	"maps"

	"github.com/zonegate/zonegate/zones/yamlfile"
)

type (
	schema  = yamlfile.Schema
	schemas = map[string]yamlfile.Schema
)

// Schema returns the JSON Schema of the configuration.
func Schema() yamlfile.Schema {
	text, flag, count := textSchema(), yamlfile.BoolSchema(), yamlfile.CountSchema()
	duration := durationSchema()
	address := schema{"type": "string", "pattern": `^(.*:[0-9]{1,5})?$`}
	credential := credentialSchema()
	return yamlfile.FieldsSchema(topKeys, schemas{
		"owner": yamlfile.PatternSchema(ownerPattern.String()).About("Names this installation in ownership marks and comments."),
		"git": yamlfile.FieldsSchema(gitKeys, schemas{
			"url":             text.About("The repository: https, ssh or a local path."),
			"branch":          text.About("The branch to apply. The default is main."),
			"dir":             text.About("The zones directory in the repository. The default is zones."),
			"interval":        duration.About("How often to fetch. The default is 30s."),
			"requireMergedPR": flag.About("false applies every push, not only merged pull requests."),
			"token":           credential.About("The password for https."),
			"username":        text.About("The user name that goes with the token."),
			"sshKey":          credential.About("The private key for ssh."),
			"knownHosts":      text.About("The known_hosts file for ssh."),
		}, "url").About("The repository that the controller follows."),
		"forge": typedSchema(forgeTypes, schemas{
			"github":        {"description": "GitHub or GitHub Enterprise.", "required": []string{"repository"}, "oneOf": []schema{{"required": []string{"token"}}, {"required": []string{"app"}}}},
			"gitea":         {"description": "Gitea or Forgejo.", "required": []string{"repository", "apiURL", "token"}},
			"gitlab":        {"description": "GitLab.com or a self-managed GitLab.", "required": []string{"repository", "token"}},
			"repository":    text.About("The repository, as owner/name. On GitLab, the project's path with all its groups."),
			"apiURL":        text.About("The API's address, used as given."),
			"token":         credential.About("An access token."),
			"webhookSecret": credential.About("The secret that proves that a webhook delivery comes from the forge."),
			"paceWrites":    flag.About("false sends comments and statuses as fast as they come, for a server with no rate limits."),
			"requireReview": flag.About("Applies a team's files only if one of its reviewers, or an admin, approved the pull request."),
			"forkPlans":     flag.About("Shows live data in the plans of pull requests from forks."),
			"app": yamlfile.FieldsSchema(appKeys, schemas{
				"id":         count.About("The app's id."),
				"privateKey": credential.About("The app's private key."),
			}, appKeys...).About("A GitHub App, in place of a token."),
		}).About("The host of the repository's pull requests."),
		"providers": yamlfile.EntriesSchema(providerSchema()).About("The DNS providers, by the names that the policy uses."),
		"wan":       wanSchema(),
		"cluster": yamlfile.FieldsSchema(clusterKeys, schemas{
			"name":           yamlfile.PatternSchema(validNamespace.String()).About("What the zone files may call this cluster, beside local."),
			"kubeconfig":     yamlfile.TextSchema().About("A kubeconfig file. Empty means the pod's service account."),
			"namespace":      yamlfile.PatternSchema(validNamespace.String()).About("Where Zonegate keeps its state."),
			"deleteAfter":    duration.About("How long a discovered record outlives its object. The default is 2m."),
			"leaderElection": flag.About("false is for a lone process that only reads the cluster."),
		}).About("How to reach Kubernetes."),
		"clusters": yamlfile.EntriesSchema(yamlfile.FieldsSchema(remoteKeys, schemas{
			"kubeconfig": text.About("A kubeconfig file whose user may read the cluster's objects."),
		}, "kubeconfig")).With("propertyNames", yamlfile.PatternSchema(validNamespace.String())).About("Further clusters, which are only read, by the names that the zone files use."),
		"resync": duration.About("How often providers are read for drift. The default is 5m."),
		"listen": yamlfile.FieldsSchema(listenKeys, schemas{
			"status":  address.About("The status page, metrics and probes. The default is :8080."),
			"webhook": address.About("The webhook. The default is :8081."),
		}).About("The addresses to serve on. An empty one is not served."),
		"stateDir": text.About("Where the clone is kept, and the state unless there is leader election."),
		"log": yamlfile.FieldsSchema(logKeys, schemas{
			"format": yamlfile.ChoiceSchema(logFormats...).About("The default is text."),
			"level":  yamlfile.ChoiceSchema(logLevels...).About("The default is info."),
		}).About("How the log is written."),
		"notify":      notifySchema(),
		"statusToken": credential.About("Protects the status page."),
	}, "owner", "providers").Root("Zonegate configuration")
}

func durationSchema() schema {
	return schema{"type": []string{"string", "integer"}, "minimum": 0, "maximum": 0, "pattern": `^(0|([0-9.]+([nuµmNUM]?[sS]|[mhMH]))+)$`}
}

func providerSchema() schema {
	return casesSchema(sortedKeys(providerTypes), func(name string, typeKey schema) schema { return providerTypes[name].schema(typeKey) })
}

// typedSchema is casesSchema for types that share one table. entries holds a schema for each key, and what is
// particular to each type.
func typedSchema[T interface{ keys() []string }](types map[string]T, entries schemas) schema {
	return casesSchema(sortedKeys(types), func(name string, typeKey schema) schema {
		entries["type"] = typeKey
		section := yamlfile.FieldsSchema(append([]string{"type"}, types[name].keys()...), entries)
		maps.Copy(section, entries[name])
		return section
	})
}

// casesSchema mirrors typeOf. describe gives the schema of a section of one type.
func casesSchema(types []string, describe func(name string, typeKey schema) schema) schema {
	typeKey := yamlfile.ChoiceSchema(types...).About("Decides which other keys are taken.")
	var cases []schema
	for _, name := range types {
		is := schemas{"type": yamlfile.ChoiceSchema(name).About("The type " + name + ".")}
		cases = append(cases, schema{"if": schema{"properties": is, "required": []string{"type"}}, "then": describe(name, typeKey).With("title", name)})
	}
	return schema{"type": "object", "properties": schemas{"type": typeKey}, "required": []string{"type"}, "allOf": cases}
}

// textSchema is text that is not empty.
func textSchema() schema { return yamlfile.TextSchema().With("minLength", 1) }

func credentialSchema() schema {
	entries := schemas{}
	for name, kind := range credentialKinds {
		entries[name] = yamlfile.PatternSchema(kind.valid.String()).About("Reads the credential from the " + name + " " + kind.argument + ".")
	}
	return yamlfile.FieldsSchema(sortedKeys(credentialKinds), entries).With("minProperties", 1).With("maxProperties", 1)
}
