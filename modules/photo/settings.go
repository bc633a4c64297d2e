package photo

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/pixelbaton/baton/modules"
)

// validateAll is a module's own Validate, if it has rules beyond its tags.
func validateAll(settings any) error {
	if own, ok := settings.(interface{ Validate() error }); ok {
		return own.Validate()
	}
	return validate(settings)
}

// validate checks each setting that is not zero against its tags.
func validate(settings any) error {
	var faults []error
	all := reflect.ValueOf(settings)
	if all.IsZero() {
		return nil
	}
	for _, setting := range modules.SettingsOf(all.Type()) {
		value := all.FieldByIndex(setting.Field.Index)
		if value.IsZero() || setting.Range() == "" {
			continue
		}
		if err := setting.Check(reflect.Indirect(value).Interface()); err != nil {
			faults = append(faults, fmt.Errorf("%s %w", setting.Name, err))
		}
	}
	return errors.Join(faults...)
}

// withDefaults replaces each zero setting by its default tag.
func withDefaults[Settings any](settings Settings) Settings {
	for field, value := range reflect.ValueOf(&settings).Elem().Fields() {
		text, ok := field.Tag.Lookup("default")
		if !ok || !value.IsZero() {
			continue
		}
		if value.Kind() == reflect.Pointer {
			value.Set(reflect.New(value.Type().Elem()))
			value = value.Elem()
		}
		if value.Kind() == reflect.String {
			value.SetString(text)
		} else {
			value.Set(reflect.ValueOf(numberIn(field.Tag, "default")).Convert(value.Type()))
		}
	}
	return settings
}

func numberIn(tag reflect.StructTag, key string) float64 {
	number, err := strconv.ParseFloat(tag.Get(key), 64)
	if err != nil {
		panic(fmt.Sprintf("the %s of the setting %s: %v", key, tag.Get("toml"), err))
	}
	return number
}
