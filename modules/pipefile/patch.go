package pipefile

import (
	"errors"
	"reflect"
)

// A KeyError is a fault in a patch. Keys lead to it, by names and by positions in lists.
type KeyError struct {
	Keys []string
	Err  error
}

func (e *KeyError) Error() string { return e.Err.Error() }
func (e *KeyError) Unwrap() error { return e.Err }

// Patch returns a copy of a struct of settings, or of a pointer to one, with the values of a table as
// TOML or JSON decodes it. They are checked as a file's are, and Validate is left to the caller.
// Tables merge, lists replace, and nil restores a default. No setting may name a file.
//
// The error is a [*KeyError], whose text calls the struct by the given name. The reserved keys are skipped.
func Patch[T any](settings T, name string, table map[string]any, reserved ...string) (T, error) {
	return PatchUnder("", settings, name, table, reserved...)
}

// PatchUnder is [Patch], but a setting that is a [File] may name one under a root folder, unless that is "".
func PatchUnder[T any](root string, settings T, name string, table map[string]any, reserved ...string) (T, error) {
	patched, target := newLike(settings)
	target.Set(reflect.Indirect(reflect.ValueOf(settings)))
	d := decoder{root: root, allow: func(string) error { return errors.New("a patch may name no file") }}
	if fault := d.table(target, table, nil, name, reserved); fault != nil {
		return settings, &KeyError{fault.at, fault.err}
	}
	return patched(), nil
}
