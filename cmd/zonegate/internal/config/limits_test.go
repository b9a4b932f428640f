package config

import (
	"context"
	"errors"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

var errReached = errors.New("the call reached the wrapped provider")

// capable has every optional interface.
type capable struct{ provider.Provider }

func (capable) Version(context.Context, record.Name) (string, error) { return "", errReached }
func (capable) Close(context.Context) error                          { return errReached }

func (capable) ReadNames(context.Context, record.Name, []record.Name) ([]record.Set, error) {
	return nil, errReached
}

func (capable) ReadChanges(context.Context, record.Name, string, func(record.Name) []record.Set) (provider.Changes, error) {
	return provider.Changes{}, errReached
}

// optionalMethods reads them from the source of package provider, so that a new interface is tested without being listed here.
func optionalMethods(t *testing.T) []string {
	paths, err := filepath.Glob("../../../../reconcile/provider/*.go")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, path := range paths {
		file, err := goparser.ParseFile(token.NewFileSet(), path, nil, goparser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			declared, ok := node.(*ast.InterfaceType)
			if !ok {
				continue
			}
			for _, method := range declared.Methods.List {
				for _, name := range method.Names {
					if _, required := reflect.TypeFor[provider.Provider]().MethodByName(name.Name); !required {
						names = append(names, name.Name)
					}
				}
			}
		}
	}
	if len(names) == 0 {
		t.Fatal("package provider has no optional methods")
	}
	return names
}

func TestWrappersPassOnEveryOptionalInterface(t *testing.T) {
	wrapped := reflect.ValueOf(withPublic(withMaxRecords(capable{}, 10), true))
	for _, name := range optionalMethods(t) {
		method := wrapped.MethodByName(name)
		if !method.IsValid() {
			t.Errorf("the wrapper drops %s", name)
			continue
		}
		var arguments []reflect.Value
		for typ := range method.Type().Ins() {
			arguments = append(arguments, reflect.Zero(typ))
		}
		results := method.Call(arguments)
		if err, _ := reflect.TypeAssert[error](results[len(results)-1]); !errors.Is(err, errReached) {
			t.Errorf("%s does not reach the wrapped provider: %v", name, err)
		}
	}
}

func TestWrappersInventNoPartialRead(t *testing.T) {
	const zone = "example.com"
	plain := struct{ provider.Provider }{providertest.NewMemory(provider.Limits{}, zone)}
	wrapped := withPublic(plain, true)
	if _, err := wrapped.(provider.NameReader).ReadNames(t.Context(), zone, []record.Name{zone}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("ReadNames gave %v", err)
	}
	if _, err := wrapped.(provider.ChangeReader).ReadChanges(t.Context(), zone, "1", nil); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("ReadChanges gave %v", err)
	}
}
