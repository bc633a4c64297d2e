package pipefile_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/modules/pipefile"
)

type patched struct {
	Size  int      `toml:"size" min:"1"`
	List  []int    `toml:"list"`
	Inner *patched `toml:"inner"`
	File  string   `toml:"file" type:"path"`
	Kept  string   `toml:"-"`
}

func TestAPatchMergesTablesIntoACopy(t *testing.T) {
	original := func() *patched {
		return &patched{Size: 1, List: []int{1, 2}, Inner: &patched{Size: 2, List: []int{3}, Kept: "yes"}}
	}
	before := original()
	got, err := pipefile.Patch(before, "it", map[string]any{"size": nil, "list": []any{7.0}, "inner": map[string]any{"list": []any{}}, "other": 1}, "other")
	if want := (&patched{List: []int{7}, Inner: &patched{Size: 2, Kept: "yes"}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if !reflect.DeepEqual(before, original()) {
		t.Errorf("the original became %+v", before)
	}
}

func TestAPatchNamesItsFault(t *testing.T) {
	for _, c := range []struct {
		patch map[string]any
		keys  []string
		text  string
	}{
		{map[string]any{"inner": map[string]any{"list": []any{1.0, nil}}}, []string{"inner", "list", "1"}, "list is null, and must be a whole number"},
		{map[string]any{"sise": nil}, []string{"sise"}, `it has no setting "sise": did you mean "size"?`},
		{map[string]any{"file": "patch.go"}, []string{"file"}, "may name no file"},
	} {
		_, err := pipefile.Patch(patched{}, "it", c.patch)
		if fault, ok := errors.AsType[*pipefile.KeyError](err); !ok || !slices.Equal(fault.Keys, c.keys) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("%v: %#v", c.patch, err)
		}
	}
}
