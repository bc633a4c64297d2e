package settings

import (
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/imaging"
)

// Schema describes the document and a patch alike: nothing is required, and any setting may be null.
// It is the same for every version of a run's settings.
func (s Set) Schema() *huma.Schema {
	document := schemaOf(reflect.TypeFor[versionKey](), modules.Setting{
		Help: "A run's settings. A patch changes only those that it names, and null restores a default.",
	})
	mask := schemaOf(reflect.TypeFor[maskKeys](), modules.Setting{Help: "Masks from files. Null gives the input's back."})
	geometry := schemaOf(reflect.TypeFor[detector.Geometry](), modules.Setting{
		Help: "Overrides the input's geometry, in every node. What is null comes from the file, or else from the input.",
	})
	maps.Copy(geometry.Properties, schemaOf(reflect.TypeFor[geometryKeys](), modules.Setting{}).Properties)
	document.Nullable, document.Properties["mask"], document.Properties["geometry"] = false, mask, geometry

	registry := detector.Registry().With(crystal.Registry().Entries...).With(imaging.Registry().Entries...)
	for key, i := range s.nodes() {
		own := modules.Entry{Module: s.module(i)}
		entry, _ := registry.Find(own.Name())
		document.Properties[key] = schemaOf(own.Type(), modules.Setting{Help: entry.Help})
		if fileFields(own.Module) != nil {
			maps.Copy(document.Properties[key].Properties, propertiesOf(reflect.TypeFor[digestKey]()))
		}
	}
	document.PrecomputeMessages()
	return document
}

const (
	cannotChange = "It cannot change during a run."
	underRoot    = "A patch names a file under the root."
	ownGeometry  = "It is shown only where it differs from the common geometry, which null gives back."
)

func alone(flag, other string) string {
	return flag + " also sets " + other + ", and a patch does not."
}

// notes add to the help of settings, by their struct and key, what holds for a patch.
var notes = map[string]string{
	"Preprocess.sum": cannotChange, "Preprocess.stats_only": cannotChange,
	"Preprocess.add_mask": "Its files are in mask.add.",

	"Spots.gain": alone("--gain", "integrate.gain"), "Integrate.gain": alone("--gain", "spots.gain"),
	"Spots.d_min": alone("--d-min", "integrate.d_min"), "Integrate.d_min": alone("--d-min", "spots.d_min"),
	"Spots.min_size": alone("--min-spot-size", "sweep.min_size"), "Sweep.min_size": alone("--min-spot-size", "spots.min_size"),
	"Spots.max_size": alone("--max-spot-size", "sweep.max_size"), "Sweep.max_size": alone("--max-spot-size", "spots.max_size"),
	"Spots.max_separation":        alone("--max-separation", "sweep.max_separation"),
	"Sweep.max_separation":        alone("--max-separation", "spots.max_separation"),
	"Profile.polarisation_factor": alone("--polarisation", "integrate.polarisation"),
	"Integrate.polarisation":      alone("--polarisation", "profile.polarisation_factor"),
	"Spots.ice_width":             "It counts only with ice_rings.",

	"Profile.corrections": alone("Each flag", "regions.corrections"), "Regions.corrections": alone("Each flag", "profile.corrections"),
	"Corrections.dark": underRoot, "Corrections.flat": underRoot, "Profile.background": underRoot,
	"Corrections.monitor": "A name must be one that the run started with.",

	"Index.cell":         "As text or as a list. Once there is one, it cannot be set back to none.",
	"Index.space_group":  "Empty if none is given, and then a known cell is indexed in P1.",
	"Index.lattice_only": "Set it to false with the true space_group.",
	"Sweep.index":        "It cannot be turned on or off during a run.",

	"Geometry.beam_x": "In pixels: 0 is the edge.", "Geometry.beam_y": "In pixels: 0 is the edge.",
	"Setup.panels":  "The document leaves them out.",
	"Setup.storage": "It counts only when a run starts.",
}

// schemaOf describes a setting of a type. A list's elements take its limits.
func schemaOf(kind reflect.Type, setting modules.Setting) *huma.Schema {
	kind = pointee(kind)
	schema := &huma.Schema{Description: setting.Help, Nullable: true}
	if setting.Default != "" {
		schema.Default = literal(setting.Default, kind)
	}
	switch zero := reflect.Zero(kind); {
	case kind == reflect.TypeFor[symmetry.Cell]():
		schema.Nullable = false
		schema.AnyOf = []*huma.Schema{schemaOf(reflect.TypeFor[string](), modules.Setting{}), schemaOf(reflect.TypeFor[[6]float64](), modules.Setting{})}
		return schema
	case isText(kind):
		schema.Type = huma.TypeString
	case kind.Kind() == reflect.Struct:
		schema.Type, schema.AdditionalProperties, schema.Properties = huma.TypeObject, false, propertiesOf(kind)
	case kind.Kind() == reflect.Slice || kind.Kind() == reflect.Array:
		setting.Help, setting.Default = "", ""
		schema.Type, schema.Items = huma.TypeArray, schemaOf(kind.Elem(), setting)
		if schema.Items.Nullable = false; kind.Kind() == reflect.Array {
			schema.MinItems, schema.MaxItems = new(kind.Len()), new(kind.Len())
		}
		return schema
	case kind.Kind() == reflect.Bool:
		schema.Type = huma.TypeBoolean
	case zero.CanFloat():
		schema.Type = huma.TypeNumber
	default:
		schema.Type = huma.TypeInteger
	}
	schema.Minimum, schema.Maximum = bound(setting.Min), bound(setting.Max)
	for _, choice := range setting.Enum {
		schema.Enum = append(schema.Enum, literal(choice, kind))
	}
	if schema.Enum != nil { // to JSON Schema, an enum rules out a null that the type allows
		schema.Enum = append(schema.Enum, nil)
	}
	return schema
}

func propertiesOf(kind reflect.Type) map[string]*huma.Schema {
	properties := map[string]*huma.Schema{}
	for _, setting := range modules.SettingsOf(kind) {
		name := kind.Name() + "." + setting.Name
		note := notes[name]
		if setting.Field.Type == reflect.TypeFor[detector.Geometry]() {
			note = ownGeometry
		}
		if setting.Help = strings.TrimSpace(setting.Help + " " + note); name == "Index.space_group" {
			setting.Default = ""
		}
		properties[setting.Name] = schemaOf(setting.Field.Type, setting)
		properties[setting.Name].ReadOnly = note == cannotChange || setting.Name == "digest" || kind == reflect.TypeFor[versionKey]()
	}
	return properties
}

func bound(tag string) *float64 {
	if number, err := strconv.ParseFloat(tag, 64); err == nil {
		return &number
	}
	return nil
}
