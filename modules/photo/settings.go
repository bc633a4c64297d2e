package photo

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// validate checks each setting that is not zero against its enum, min and max tags.
func validate(settings any) error {
	var faults []error
	for field, value := range reflect.ValueOf(settings).Fields() {
		if value.IsZero() {
			continue
		}
		if err := validateOne(field.Tag, reflect.Indirect(value)); err != nil {
			faults = append(faults, fmt.Errorf("%s %w", field.Tag.Get("toml"), err))
		}
	}
	return errors.Join(faults...)
}

func validateOne(tag reflect.StructTag, value reflect.Value) error {
	if enum, ok := tag.Lookup("enum"); ok {
		if choices := strings.Split(enum, ","); !slices.Contains(choices, fmt.Sprint(value)) {
			return fmt.Errorf("is %q, and must be one of %s", fmt.Sprint(value), strings.Join(choices, ", "))
		}
	}
	if _, ok := tag.Lookup("min"); ok {
		number := value.Convert(reflect.TypeFor[float64]()).Float()
		if inRange := number >= numberIn(tag, "min") && number <= numberIn(tag, "max"); !inRange {
			return fmt.Errorf("is %v, and must be from %s to %s", value, tag.Get("min"), tag.Get("max"))
		}
	}
	return nil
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
