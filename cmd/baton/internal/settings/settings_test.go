package settings_test

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestTheDocumentSpellsOutDefaults(t *testing.T) {
	checkDocument(t, everything())
	document := everything().Document()
	for path, want := range map[string]string{
		"preprocess": `{"add_mask":{"shapes":[]},"saturation":0,"stats_only":false,"sum":0}`,
		"integrate":  `{"d_min":0,"gain":1,"polarisation":1,"radii":[0,0,0]}`,
		"index":      `{"angle_tolerance":1.5,"cell":"79,79,38,90,90,90","lattice_only":false,"length_tolerance":5,"max_lattices":4,"space_group":""}`,
		"mask":       `{"add":[],"digest":null,"file":null}`, "checksum": `{}`,
		"spots.hit_spots": `16`, "profile.unit": `"q"`, "geometry.beam_x": `null`,
	} {
		if got := encode(t, at(document, path)); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	odd := settings.Set{Graph: []modules.Module{detector.Spots{DMin: math.NaN(), DMax: math.Inf(1)}}}.Document()
	if text := encode(t, odd); !strings.Contains(text, `"d_max":null,"d_min":null`) {
		t.Errorf("got %s", text)
	}
}

func TestADocumentCanBeSentBackWithOneChange(t *testing.T) {
	s := flagged()
	checkDocument(t, s)
	document := s.Document()
	if text := encode(t, document); len(text) > 2000 || document["profile"] != nil || strings.Count(text, `"geometry"`) != 1 {
		t.Errorf("the document has too much: %s", text)
	}
	document["spots"].(table)["min_size"] = 5
	want := flagged()
	want.Graph[1] = detector.Spots{MinSize: 5, Geometry: want.Geometry}
	if got := patch(t, s, "", encode(t, document)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

// samples are values for the settings that the plain ones of their types do not suit.
var samples = map[string]any{
	"algorithm": "dispersion", "unit": "2theta", "cell": "50,60,70,90,90,90", "space_group": "P422", "radii": []any{2.0, 3.0, 5.0},
	"shapes": []any{"ring:3,4"}, "regions": []any{"a=box:0,0,5,5"}, "material": "Si", "detector": "eiger", "frames": "/data", "photons": "/energy",
	"goniometer": []any{table{"name": "omega", "angle": 5.0, "scanned": true, "direction": table{"x": 1.0, "y": 0.0, "z": 0.0}}},
	"split":      "bbox", "errors": "poisson", "monitor": "exposure", "dark": "map.npy", "flat": "map.npy", "background": "water.xy",
	"panels": []any{table{"width": 2.0, "height": 2.0}},
}

func eachSetting(members []modules.Setting, path []modules.Setting, visit func([]modules.Setting)) {
	for _, setting := range members {
		if inner := append(slices.Clip(path), setting); setting.Members() != nil {
			eachSetting(setting.Members(), inner, visit)
		} else {
			visit(inner)
		}
	}
}

// fieldOf returns the zero Value if a pointer on the way is nil.
func fieldOf(module modules.Module, path []modules.Setting) reflect.Value {
	field := reflect.ValueOf(modules.AsNode(module).Module)
	for _, setting := range path {
		if field = reflect.Indirect(field); field.IsValid() {
			field = field.FieldByIndex(setting.Field.Index)
		}
	}
	return field
}

func TestEverySettingCanBeSetAndRestored(t *testing.T) {
	s, schema, root := everything(), everything().Schema(), t.TempDir()
	write(t, root, "map.npy", npy(1, 2))
	write(t, root, "water.xy", "0 1\n1 2\n")
	for _, entry := range detector.Registry().With(crystal.Registry().Entries...).Entries {
		node := slices.Index(modules.NamesOf(s.Graph), entry.Name())
		eachSetting(modules.SettingsOf(entry.Type()), nil, func(path []modules.Setting) {
			last, name := path[len(path)-1], entry.Name()
			for _, setting := range path {
				name += "." + setting.Name
			}
			if name == "preprocess.sum" || name == "preprocess.stats_only" {
				return
			}
			nested := func(value any) table {
				for _, key := range slices.Backward(strings.Split(name, ".")) {
					value = table{key: value}
				}
				return value.(table)
			}
			value := map[reflect.Kind]any{reflect.Bool: true, reflect.Int: 5.0, reflect.Int64: 5.0}[last.Field.Type.Kind()]
			if sample, ok := samples[last.Name]; ok {
				value = sample
			} else if strings.HasSuffix(name, "poni.wavelength") {
				value = 1e-10
			} else if value == nil {
				value = 0.015625
			}
			changed, err := s.Patch(nested(value), root)
			if err != nil || faultsOf(schema, nested(value)) != nil {
				t.Fatalf("%s: %v, %v", name, err, faultsOf(schema, nested(value)))
			}
			field := reflect.Indirect(fieldOf(changed.Graph[node], path))
			if number, ok := value.(float64); field.IsZero() || ok && field.Convert(reflect.TypeOf(number)).Float() != number {
				t.Errorf("%s is %v in the module, want %v", name, field, value)
			}
			if last.Name != "panels" {
				if got := at(changed.Document(), name); !reflect.DeepEqual(got, value) {
					t.Errorf("%s is %v in the document, want %v", name, got, value)
				}
			}
			if last.Name != "cell" {
				restored, err := changed.Patch(nested(nil), "")
				if field := fieldOf(restored.Graph[node], path); err != nil || field.IsValid() && !field.IsZero() {
					t.Errorf("%s is %v after null: %v", name, field, err)
				}
			}
		})
	}
	if !reflect.DeepEqual(s, everything()) {
		t.Error("a patch changed the set that it was applied to")
	}
}

func TestPatches(t *testing.T) {
	s := patch(t, everything(), "", `{"index":{"cell":[50,60,70.5,90,90,90],"space_group":"P1"},"spots":{"gain":2,"d_min":3},"integrate":{"polarisation":0}}`)
	if node := s.Graph[3].(modules.Node); node.When != "spots.hit" || node.Module.(crystal.Index).Cell.C != 70.5 || node.Module.(crystal.Index).SpaceGroup != "P1" {
		t.Errorf("the index is %+v", node)
	}
	if got := module[crystal.Integrate](s); !reflect.DeepEqual(got, crystal.Integrate{Polarisation: new(0.0)}) {
		t.Errorf("integration is %+v", got)
	}
	if got := module[detector.Spots](patch(t, s, "", `{"spots":null}`)); got != (detector.Spots{}) {
		t.Errorf("null left %+v", got)
	}

	s = flagged()
	want := module[detector.Preprocess](flagged())
	want.Saturation, want.AddMask.Shapes = 9, nil
	if got := module[detector.Preprocess](patch(t, s, "", `{"preprocess":{"saturation":9,"add_mask":null}}`)); !reflect.DeepEqual(got, want) {
		t.Errorf("the masks did not survive: %+v", got)
	}
	patch(t, s, "", `{"geometry":{"setup":{"rows":64}},"sweep":{"index":{"max_lattices":1}},"preprocess":{"add_mask":{"shapes":["ring:5,6"]}}}`)
	if !reflect.DeepEqual(s, flagged()) {
		t.Error("a patch changed the set that it was applied to")
	}
}

func TestANodeGivesWayToTheDocumentsOwnKeys(t *testing.T) {
	s := settings.Set{Graph: []modules.Module{
		modules.Node{Name: "mask", Module: detector.Preprocess{}}, modules.Node{Name: "mask_node", Module: &detector.Spots{}},
	}}
	if keys := slices.Sorted(maps.Keys(s.Document())); !slices.Equal(keys, []string{"geometry", "mask", "mask_node", "mask_node_node"}) {
		t.Errorf("the keys are %v", keys)
	}
	patched := patch(t, s, "", `{"mask_node_node":{"saturation":7},"mask_node":{"gain":2}}`)
	if module[detector.Preprocess](patched).Saturation != 7 || module[*detector.Spots](patched).Gain != 2 || module[*detector.Spots](s).Gain != 0 {
		t.Errorf("got %+v", patched)
	}
}

var refusals = []struct{ patch, path, text string }{
	{`{"spot":{}}`, "spot", `did you mean "spots"?`},
	{`{"version":"3"}`, "version", "must be a whole number"},
	{`{"spots":5}`, "spots", "must be a table"},
	{`{"spots":{"hit_spot":null}}`, "spots.hit_spot", `did you mean "hit_spots"?`},
	{`{"spots":{"hit_spots":0}}`, "spots.hit_spots", "spots.hit_spots is 0, and must be at least 1"},
	{`{"spots":{"hit_spots":1.5}}`, "spots.hit_spots", "whole number"},
	{`{"spots":{"hit_spots":1e300}}`, "spots.hit_spots", "whole number"},
	{`{"spots":{"hit_spots":"50"}}`, "spots.hit_spots", `the text "50"`},
	{`{"spots":{"gain":0}}`, "spots.gain", "stands for the default"},
	{`{"spots":{"ice_rings":1}}`, "spots.ice_rings", "true or false"},
	{`{"spots":{"algorithm":"dispersoin"}}`, "spots.algorithm", `did you mean "dispersion"?`},
	{`{"spots":{"gain":2,"min_size":2000}}`, "spots.min_size", "min_size ≤ max_size"},
	{`{"profile":{"bins":65536}}`, "profile.bins", "from 1 to 65535"},
	{`{"regions":{"regions":["ring:1,2","ring:1"]}}`, "regions.regions.1", "ring:D1,D2"},
	{`{"regions":{"regions":[` + strings.Repeat(`"ring:1,2",`, 256) + `"ring:1,2"]}}`, "regions.regions", "the most is 256"},
	{`{"preprocess":{"add_mask":{"shapes":[` + strings.Repeat(`"ring:1,2",`, 256) + `"ring:1,2"]}}}`, "preprocess.add_mask.shapes", "the most is 256"},
	{`{"preprocess":{"sum":2}}`, "preprocess.sum", "cannot change"},
	{`{"preprocess":{"stats_only":true}}`, "preprocess.stats_only", "cannot change"},
	{`{"integrate":{"radii":[1,2]}}`, "integrate.radii", "a list of 3"},
	{`{"integrate":{"radii":[1,2,1e6]}}`, "integrate.radii", "outer ≤"},
	{`{"index":{"cell":null}}`, "index.cell", "back to none"},
	{`{"index":{"cell":[]}}`, "index.cell", "back to none"},
	{`{"index":{"cell":[79,79,38]}}`, "index.cell", "has 3 numbers"},
	{`{"index":{"cell":"79,79,1e6,90,90,90"}}`, "index.cell", "1 to 3000"},
	{`{"sweep":{"index":{"max_lattices":2,"space_group":"Q7"}}}`, "sweep.index.space_group", "Q7"},
	{`{"sweep":{"index":null}}`, "sweep.index", "on or off"},
	{`{"geometry":{"distance":150}}`, "geometry.distance", "to 50, in metres"},
	{`{"geometry":{"distance":0}}`, "geometry.distance", "or null"},
	{`{"geometry":{"beam_y":1e300}}`, "geometry.beam_y", "in pixels"},
	{`{"geometry":{"pixel_x":75}}`, "geometry.pixel_x", "in metres"},
	{`{"geometry":{"wavelength":1e-10}}`, "geometry.wavelength", "in ångström"},
	{`{"geometry":{"wavelength":12400}}`, "geometry.wavelength", "in ångström"},
	{`{"geometry":{"poni":{"distance":150}}}`, "geometry.poni.distance", "in metres"},
	{`{"geometry":{"rot1":1,"setup":{"panels":[{}]}}}`, "geometry", "exclude"},
	{`{"geometry":{"fiel":"a.poni"}}`, "geometry.fiel", `did you mean "file"?`},
	{`{"geometry":{"file":3}}`, "geometry.file", "text in quotes"},
	{`{"spots":{"geometry":{"distance":150}}}`, "spots.geometry.distance", "in metres"},
	{`{"spots":{"geometry":[]}}`, "spots.geometry", "must be a table"},
	{`{"mask":"m.npy"}`, "mask", "must be a table"},
	{`{"mask":{"add":"m.npy"}}`, "mask.add", "a list"},
	{`{"mask":{"add":["box:0,0,1,1"]}}`, "mask.add.0", "preprocess.add_mask.shapes"},
	{`{"mask":{"add":[` + strings.Repeat(`"m",`, 16) + `"m"]}}`, "mask.add", "at most 16"},
}

func TestRefusals(t *testing.T) {
	root := t.TempDir()
	for _, c := range refusals {
		if text := refusal(t, everything(), root, c.patch, c.path); !strings.Contains(text, c.text) {
			t.Errorf("%.80s: got %q, want %q", c.patch, text, c.text)
		}
	}
	plain := settings.Set{Graph: []modules.Module{detector.Preprocess{}, detector.Spots{}, crystal.Sweep{}}}
	for want, text := range map[string]string{
		"--profile":    refusal(t, flagged(), root, `{"profile":{"bins":5}}`, "profile"),
		"sweep.index":  refusal(t, flagged(), root, `{"index":{}}`, "index"),
		"back to none": refusal(t, flagged(), root, `{"sweep":{"index":{"cell":""}}}`, "sweep.index.cell"),
		"on or off":    refusal(t, plain, root, `{"sweep":{"index":{"geometry":{"distance":1}}}}`, "sweep.index"),
	} {
		if !strings.Contains(text, want) {
			t.Errorf("got %q, want %q", text, want)
		}
	}
}

func TestTheSchemaHasTheTags(t *testing.T) {
	schema := everything().Schema()
	got := encode(t, at(decode(t, encode(t, schema)), "properties.spots.properties.kernel_size"))
	if want := `{"default":3,"description":"Half-width of the box round each pixel.","maximum":7,"minimum":1,"type":["integer","null"]}`; got != want {
		t.Errorf("got %s", got)
	}
	for text, fits := range map[string]bool{
		`{}`: true, `{"spots":null,"profile":{"unit":null},"index":{"cell":[1,2,3,4,5,6]}}`: true,
		`{"spot":{}}`: false, `{"spots":{"hits":1}}`: false, `{"profile":{"unit":"s"}}`: false, `{"index":{"cell":[1]}}`: false,
	} {
		if faults := faultsOf(schema, decode(t, text)); (faults == nil) != fits {
			t.Errorf("%s: %v", text, faults)
		}
	}
}

func FuzzPatch(f *testing.F) {
	root := f.TempDir()
	write(f, root, "m.npy", npy(1, 1))
	write(f, root, "a.poni", poni(0.1))
	write(f, root, "a.geom", geom)
	for _, c := range refusals {
		if len(c.patch) < 100 {
			f.Add(c.patch)
		}
	}
	f.Add(encode(f, everything().Document()))
	f.Add(encode(f, flagged().Document()))
	f.Add(`{"mask":{"file":"m.npy","add":["m.npy"]},"geometry":{"file":"a.poni","beam_y":0},"spots":{"geometry":{"distance":1}}}`)
	f.Add(`{"mask":null,"geometry":{"file":"a.geom"},"sweep":{"index":{"geometry":null}},"preprocess":{"add_mask":null}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var given table
		if json.Unmarshal([]byte(text), &given) != nil {
			return
		}
		for _, start := range []func() settings.Set{everything, flagged} {
			s := start()
			patched, err := s.Patch(given, root)
			if !reflect.DeepEqual(s, start()) || !reflect.DeepEqual(given, decode(t, text)) {
				t.Fatal("it changed the set or the patch")
			}
			if err == nil {
				checkDocument(t, patched)
			} else if _, ok := errors.AsType[*settings.Error](err); !ok || err.Error() == "" {
				t.Fatalf("the error is %#v", err)
			}
		}
	})
}
