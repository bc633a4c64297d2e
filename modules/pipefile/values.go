package pipefile

import (
	"encoding"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/modules"
)

// table fills a struct of settings. It leaves the reserved keys to its caller.
func (d decoder) table(target reflect.Value, table map[string]any, at place, owner string, reserved []string) *fault {
	settings := modules.SettingsOf(target.Type())
	var names []string
	for _, setting := range settings {
		names = append(names, setting.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if slices.Contains(reserved, key) {
			continue
		}
		i := slices.Index(names, key)
		if i < 0 {
			return at.key(key).faultf("%s has no setting %q%s", owner, key, suggest(key, slices.Concat(names, reserved)))
		}
		if field := target.FieldByIndex(settings[i].Field.Index); table[key] == nil {
			field.SetZero()
		} else if fault := d.value(field, table[key], settings[i], at.key(key)); fault != nil {
			return fault
		}
	}
	return nil
}

func (d decoder) value(target reflect.Value, value any, setting modules.Setting, at place) *fault {
	if target.Kind() == reflect.Pointer {
		own := reflect.New(target.Type().Elem()) // what it leads to may be shared
		if !target.IsNil() {
			own.Elem().Set(target.Elem())
		}
		target.Set(own)
		target = own.Elem()
	}
	table, isTable := value.(map[string]any)
	list, isList := value.([]any)
	_, isText := target.Addr().Interface().(encoding.TextUnmarshaler)
	var err error
	switch kind := target.Kind(); {
	case isText || kind == reflect.String:
		err = d.text(target, value, setting)
	case kind == reflect.Struct && isTable:
		return d.table(target, table, at, setting.Name, nil)
	case kind == reflect.Struct:
		err = mismatch(value, "a table of settings")
	case kind == reflect.Slice && isList, kind == reflect.Array && isList && len(list) == target.Len():
		return d.list(target, list, setting, at)
	case kind == reflect.Slice:
		err = mismatch(value, "a list in square brackets")
	case kind == reflect.Array:
		err = mismatch(value, fmt.Sprintf("a list of %d", target.Len()))
	default:
		err = scalar(target, value, setting)
	}
	if err != nil {
		return at.faultf("%s %w", setting.Name, err)
	}
	return nil
}

func (d decoder) list(target reflect.Value, list []any, setting modules.Setting, at place) *fault {
	if target.SetZero(); target.Kind() == reflect.Slice && len(list) > 0 {
		target.Set(reflect.MakeSlice(target.Type(), len(list), len(list)))
	}
	for i, element := range list {
		if fault := d.value(target.Index(i), element, setting, at.index(i)); fault != nil {
			return fault
		}
	}
	return nil
}

func (d decoder) text(target reflect.Value, value any, setting modules.Setting) (err error) {
	text, ok := value.(string)
	if !ok {
		return mismatch(value, "text in quotes")
	}
	if err := setting.Check(text); err != nil {
		if likest := likest(text, setting.Enum); likest != "" {
			return fmt.Errorf("cannot be %q: did you mean %q?", text, likest)
		}
		return err
	}
	if file, ok := target.Addr().Interface().(File); ok && setting.Path {
		return d.file(file, text)
	}
	if setting.Path {
		if text, err = d.locate(text); err != nil {
			return err
		}
	}
	target.SetZero()
	if parsed, ok := target.Addr().Interface().(encoding.TextUnmarshaler); !ok {
		target.SetString(text)
	} else if err := parsed.UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	return nil
}

func scalar(target reflect.Value, value any, setting modules.Setting) error {
	const exact = 1 << 53
	if fraction, ok := value.(float64); ok && !target.CanFloat() && fraction == math.Trunc(fraction) && math.Abs(fraction) < exact {
		value = int64(fraction)
	}
	whole, isWhole := value.(int64)
	fraction, isFraction := value.(float64)
	_, isBool := value.(bool)
	switch {
	case target.Kind() == reflect.Bool:
		if !isBool {
			return mismatch(value, "true or false")
		}
	case target.CanFloat():
		if !isWhole && !isFraction || target.OverflowFloat(fraction) {
			return mismatch(value, "a number "+setting.Range())
		}
	case target.CanInt() && isWhole && !target.OverflowInt(whole):
	case target.CanUint() && isWhole && whole >= 0 && !target.OverflowUint(uint64(whole)):
	default:
		return mismatch(value, "a whole number "+setting.Range())
	}
	target.Set(reflect.ValueOf(value).Convert(target.Type()))
	return setting.Check(value)
}

func mismatch(value any, want string) error {
	shown := fmt.Sprint(value)
	switch value := value.(type) {
	case nil:
		shown = "null"
	case string:
		shown = fmt.Sprintf("the text %q", value)
	case []any:
		shown = fmt.Sprintf("a list of %d", len(value))
	case map[string]any:
		shown = "a table"
	}
	return fmt.Errorf("is %s, and must be %s", shown, strings.TrimSpace(want))
}
