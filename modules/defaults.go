package modules

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync"
)

// declared holds each type's settings, since every run would otherwise parse the tags many times.
var declared sync.Map

func settingsOf(kind reflect.Type) []Setting {
	settings, known := declared.Load(kind)
	if !known {
		settings, _ = declared.LoadOrStore(kind, SettingsOf(kind))
	}
	return settings.([]Setting)
}

// CheckSettings holds each setting of a struct that is not zero to its tags.
func CheckSettings(settings any) error {
	var faults []error
	all := reflect.ValueOf(settings)
	for _, setting := range settingsOf(all.Type()) {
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

// WithDefaults replaces each zero setting of a struct by its default tag.
func WithDefaults[Settings any](settings Settings) Settings {
	all := reflect.ValueOf(&settings).Elem()
	for _, setting := range settingsOf(all.Type()) {
		value := all.FieldByIndex(setting.Field.Index)
		if setting.Default == "" || !value.IsZero() {
			continue
		}
		if value.Kind() == reflect.Pointer {
			value.Set(reflect.New(value.Type().Elem()))
			value = value.Elem()
		}
		if value.Kind() == reflect.String {
			value.SetString(setting.Default)
			continue
		}
		number, err := strconv.ParseFloat(setting.Default, 64)
		if err != nil {
			panic(fmt.Sprintf("the default of the setting %s: %v", setting.Name, err))
		}
		value.Set(reflect.ValueOf(number).Convert(value.Type()))
	}
	return settings
}
