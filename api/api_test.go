// Package api holds the lists of what programs may rely on: go.txt and, for the command, flags.txt.
package api

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/promise"
)

const module = "github.com/pixelbaton/baton"

func TestTheExportedAPIIsKept(t *testing.T) {
	listing, err := exec.Command("go", "list", "-export", "-f", "{{.Name}} {{.ImportPath}} {{.Export}}", module+"/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for line := range strings.Lines(string(listing)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if len(fields) < 3 || fields[0] == "main" || strings.Contains(fields[1], "/internal/") {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(fields[2]) }
		imported, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(fields[1])
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range imported.Scope().Names() {
			for _, feature := range featuresOf(imported.Scope().Lookup(name)) {
				lines = append(lines, strings.TrimPrefix(fields[1], "github.com/pixelbaton/")+": "+feature)
			}
		}
	}
	promise.Keep(t, "go.txt", lines)
}

// featuresOf lists each thing that a program could use of a declaration.
func featuresOf(object types.Object) []string {
	if !object.Exported() {
		return nil
	}
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", object.Name(), spell(object.Type()), object.Val())}
	case *types.TypeName:
		return featuresOfType(object)
	}
	return []string{object.Name() + " " + spell(object.Type())}
}

func featuresOfType(object *types.TypeName) []string {
	name := "type " + object.Name()
	named, ok := object.Type().(*types.Named)
	if !ok {
		return []string{name + " = " + spell(types.Unalias(object.Type()))}
	}
	var parameters string
	for parameter := range named.TypeParams().TypeParams() {
		parameters += " [" + spell(parameter.Constraint()) + "]"
	}
	features := []string{name + parameters + " " + spell(named.Underlying())}
	switch underlying := named.Underlying().(type) {
	case *types.Interface:
		// All in one line, since a new method breaks those who implement it.
		features[0] = name + parameters + " interface"
		if !underlying.IsMethodSet() {
			features[0] = name + parameters + " " + spell(underlying)
		}
		for method := range underlying.Methods() {
			features[0] += "; " + method.Name() + " " + spell(method.Type())
		}
		return features
	case *types.Struct:
		features[0] = name + parameters + " struct"
		features = append(features, fieldsOf(name, underlying)...)
	}
	for prefix, receiver := range map[string]types.Type{"": named, "*": types.NewPointer(named)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			onValue := types.NewMethodSet(named).Lookup(object.Pkg(), method.Obj().Name()) != nil
			if method.Obj().Exported() && onValue == (prefix == "") {
				features = append(features, fmt.Sprintf("(%s%s).%s %s", prefix, object.Name(), method.Obj().Name(), spell(method.Type())))
			}
		}
	}
	return features
}

// fieldsOf includes the fields that a hidden, embedded struct promotes.
func fieldsOf(name string, structure *types.Struct) (features []string) {
	for field := range structure.Fields() {
		if field.Exported() {
			features = append(features, name+"."+field.Name()+" "+spell(field.Type()))
		} else if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			features = append(features, fieldsOf(name, inner)...)
		}
	}
	return features
}

// spell leaves out the names of a function's parameters, which may change.
func spell(kind types.Type) string {
	if signature, ok := kind.(*types.Signature); ok {
		kind = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(kind, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for variable := range tuple.Variables() {
		variables = append(variables, types.NewParam(token.NoPos, nil, "", variable.Type()))
	}
	return types.NewTuple(variables...)
}
