package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/reconcile/provider"
)

// Credential is a key of the configuration that says where a credential is kept.
type Credential struct {
	// Key is its path in the file, such as providers.gandi.token.
	Key string
	// Provider is the name of the provider that uses it, or "".
	Provider string
	Place    Place
	Read     provider.Credential
}

// Place is where a credential is kept.
type Place string

// The places, as the file spells them.
const (
	InEnv    Place = "env"
	InFile   Place = "file"
	InSecret Place = "secret"
)

// credentialKind is one place where a credential can be kept.
type credentialKind struct {
	// argument stands for the key's value in messages, and valid is what that may look like.
	argument string
	valid    *regexp.Regexp
	read     func(ctx context.Context, p *parser, argument string) (string, error)
}

var credentialKinds = map[string]credentialKind{
	"env":    {"NAME", regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`), readEnv},
	"file":   {"PATH", regexp.MustCompile(`^[^\n]+$`), readFile},
	"secret": {"NAMESPACE/NAME/KEY", regexp.MustCompile(`^` + namespacePattern + `/[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/[A-Za-z0-9._-]{1,253}$`), readSecret},
}

// usualVariable keeps a token that was pasted in place of a variable's name out of messages.
var usualVariable = regexp.MustCompile(`^[A-Z0-9_]+$`)

func readEnv(_ context.Context, _ *parser, name string) (string, error) {
	value := os.Getenv(name)
	switch {
	case strings.TrimSpace(value) != "":
		return value, nil
	case usualVariable.MatchString(name):
		return "", fmt.Errorf("the environment variable %s is not set, or empty", name)
	}
	return "", errors.New("the environment variable named there is not set, or empty")
}

func readFile(_ context.Context, _ *parser, path string) (string, error) {
	data, err := readAtMost(path, 1<<20)
	if errors.Is(err, os.ErrNotExist) && strings.HasPrefix(path, "~") {
		return "", fmt.Errorf(`%w; "~" is not expanded, so write the full path`, err)
	}
	if err == nil && strings.TrimSpace(string(data)) == "" {
		err = fmt.Errorf("the file %s is empty", path)
	}
	return string(data), err
}

func readSecret(ctx context.Context, p *parser, reference string) (string, error) {
	parts := strings.Split(reference, "/")
	return p.secrets(ctx, parts[0], parts[1], parts[2])
}

func credentialForms() string {
	var forms []string
	for _, name := range sortedKeys(credentialKinds) {
		forms = append(forms, "{"+name+": "+credentialKinds[name].argument+"}")
	}
	return strings.Join(forms, " or ")
}

// credential reads where a credential is kept; it is nil for an absent key. No message shows what
// was written, as that may be the credential itself.
func (p *parser) credential(node *yaml.Node, what string) provider.Credential {
	if node == nil {
		return nil
	}
	mapping := node
	if node.Kind == yaml.AliasNode {
		mapping = node.Alias
	}
	if mapping.Kind == yaml.MappingNode && len(mapping.Content) == 2 {
		name := strings.ToLower(mapping.Content[0].Value)
		kind, known := credentialKinds[name]
		var argument string
		if known && mapping.Content[1].Kind == yaml.ScalarNode && mapping.Content[1].Value != "" {
			if argument, known = p.Text(mapping.Content[1], what); !known {
				return nil
			}
		}
		if known && kind.valid.MatchString(argument) {
			if name == "secret" && p.secrets == nil {
				p.Errorf(node, "%s is kept in a Secret, which needs a cluster section; add cluster: {}, with a kubeconfig outside a pod", what)
			}
			at, redactor := p.At(node), p.redactor
			read := func(ctx context.Context) (string, error) {
				value, err := kind.read(ctx, p, argument)
				if err != nil {
					return "", fmt.Errorf("%s (%s): %w", what, at, err)
				}
				value = strings.TrimSpace(value)
				redactor.remember(value)
				return value, nil
			}
			p.credentials = append(p.credentials, Credential{Key: what, Place: Place(name), Read: read})
			return read
		}
	}
	p.Errorf(node, "%s must say where the credential is kept, not hold it; write %s", what, credentialForms())
	return nil
}

func sortedKeys[T any](table map[string]T) []string {
	return slices.Sorted(maps.Keys(table))
}
