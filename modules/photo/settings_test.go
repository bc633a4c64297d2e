package photo_test

import (
	"image"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

// everyModule is a graph with each module once, and a blend.
func everyModule() []modules.Module {
	return []modules.Module{
		photo.Repair{}, photo.Levels{}, photo.Highlights{}, photo.Shading{}, photo.Demosaic{}, photo.Denoise{}, photo.Lens{}, photo.Frame{},
		photo.Orient{}, photo.Straighten{}, photo.Crop{}, photo.Resize{},
		photo.Matrix{}, photo.AutoLevels{},
		modules.Node{Name: "exposed", Module: photo.Exposure{Stops: -1}, Blend: photo.Blend{Mask: photo.Mask{Shape: "ellipse"}}},
		modules.Node{Name: "shadows", Module: photo.Mask{Shape: "luminance", High: new(0.5)}},
		modules.Node{Module: photo.Tone{}, Inputs: []string{"exposed", "shadows"}, Blend: photo.Blend{Mask: photo.Mask{Shape: "input"}}},
		photo.LocalContrast{}, photo.Sharpen{}, photo.Encode{},
	}
}

// An edit sets one setting of one node of everyModule.
type edit struct {
	node    int
	inBlend bool
	field   reflect.StructField
	value   any
}

func (e edit) String() string {
	return "node " + strconv.Itoa(e.node) + " " + e.field.Name
}

func (e edit) applyTo(graph []modules.Module) {
	node := modules.AsNode(graph[e.node])
	owner := reflect.ValueOf(&node.Module).Elem()
	if e.inBlend {
		owner = reflect.ValueOf(&node.Blend).Elem()
	}
	settings := reflect.New(owner.Elem().Type()).Elem()
	settings.Set(owner.Elem())
	field := settings.FieldByIndex(e.field.Index)
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	field.Set(reflect.ValueOf(e.value).Convert(field.Type()))
	owner.Set(settings)
	graph[e.node] = node
}

// everySetting returns an edit, with no value, for each setting of everyModule.
func everySetting() (edits []edit) {
	var add func(node int, inBlend bool, settings reflect.Type, path ...int)
	add = func(node int, inBlend bool, settings reflect.Type, path ...int) {
		for field := range settings.Fields() {
			if field.Index = append(path, field.Index...); field.Type.Kind() == reflect.Struct {
				add(node, inBlend, field.Type, field.Index...)
			} else {
				edits = append(edits, edit{node: node, inBlend: inBlend, field: field})
			}
		}
	}
	for i, module := range everyModule() {
		node := modules.AsNode(module)
		add(i, false, reflect.TypeOf(node.Module))
		if node.Blend != nil {
			add(i, true, reflect.TypeOf(node.Blend))
		}
	}
	return edits
}

func (e edit) limit(key string) float64 {
	number, _ := strconv.ParseFloat(e.field.Tag.Get(key), 64)
	return number
}

// values returns each choice of a setting, or both ends of its range and something between.
func (e edit) values() (values []any) {
	switch kind, enum := e.field.Type.Kind(), e.field.Tag.Get("enum"); {
	case enum != "":
		for choice := range strings.SplitSeq(enum, ",") {
			if number, err := strconv.Atoi(choice); err == nil {
				values = append(values, number)
			} else {
				values = append(values, choice)
			}
		}
	case e.field.Name == "Name":
		values = []any{"none", "Canon EF 50mm f/1.8 II"}
	case kind == reflect.Bool:
		values = []any{false, true}
	case kind == reflect.Slice:
		values = []any{[][2]float64{{0, 1}, {1, 0}}, [][2]float64{{0, 1}, {1, 0.5}}}
	case kind == reflect.Int:
		values = []any{0, 7, 20}
	case e.field.Name == "Scale":
		values = []any{e.limit("min"), 0.6, 1.5}
	case e.field.Tag.Get("min") != "":
		values = []any{e.limit("min"), 0.7*e.limit("min") + 0.3*e.limit("max"), e.limit("max")}
	}
	return values
}

func TestSettingsOutOfRangeAreNamed(t *testing.T) {
	in := shoot(usualCamera("RGGB"), 32, 32, busy)
	for _, e := range everySetting() {
		var wrong []any
		switch {
		case e.field.Tag.Get("toml") == "" || e.field.Tag.Get("help") == "":
			t.Errorf("%v lacks a tag", e)
		case e.field.Type.Kind() == reflect.String && e.field.Tag.Get("enum") != "":
			wrong = []any{"nonsense"}
		case e.field.Type.Kind() == reflect.Int:
			wrong = []any{-1, math.MaxInt}
		case e.field.Tag.Get("min") != "":
			wrong = []any{e.limit("min") - 0.25, e.limit("max") + 1, math.NaN()}
		}
		for _, e.value = range wrong {
			graph := everyModule()
			e.applyTo(graph)
			_, _, err := bind(in, image.Rectangle{}, graph...)
			expectError(t, err, e.field.Tag.Get("toml")+" is ")
		}
	}
}

func TestMisuseIsExplained(t *testing.T) {
	rgb := coloured(messages.RGB, 8, 8, noise)
	mosaic := func(spoil func(*raw.Meta)) picture {
		camera := usualCamera("RGGB")
		defer spoil(camera)
		return shoot(camera, 8, 8, noise)
	}
	whole := mosaic(func(*raw.Meta) {})
	shared := photo.Blend{Mask: photo.Mask{Shape: "input"}}
	for _, c := range []struct {
		input picture
		graph []modules.Module
		text  string
	}{
		{rgb, []modules.Module{photo.Levels{}}, "needs a raw photo's counts"},
		{whole, []modules.Module{photo.Demosaic{}}, "from after levels"},
		{whole, []modules.Module{photo.Levels{}, photo.Tone{}}, "from after demosaic"},
		{rgb, []modules.Module{photo.Encode{}, photo.Tone{}}, "before encode"},
		{mosaic(func(m *raw.Meta) { m.White = 100 }), photo.Linear(photo.Choices{}), "not above the black level"},
		{mosaic(func(m *raw.Meta) { m.CameraBalance[0] = 0 }), photo.Linear(photo.Choices{}), "white balance"},
		{mosaic(func(m *raw.Meta) { m.ToSRGB = [3][3]float32{} }), photo.Linear(photo.Choices{}), "camera matrix"},
		{mosaic(func(m *raw.Meta) { m.Pattern.Height = 4 }), photo.Linear(photo.Choices{}), "colour filter of 2×4"},
		{whole, []modules.Module{photo.Levels{}, photo.Demosaic{}, photo.Orient{}, photo.Lens{}}, "as it lay on the sensor"},
		{whole, []modules.Module{photo.Levels{}, photo.Demosaic{}, photo.Crop{Left: 1}, photo.Frame{}}, "as it lay on the sensor"},
		{mosaic(func(m *raw.Meta) { m.Corrections.Gains = make([]raw.GainMap, 1) }), photo.Default(photo.Choices{}), "gain map"},
		{rgb, []modules.Module{photo.Exposure{Auto: true}}, "needs a raw photo"},
		{rgb, []modules.Module{photo.Crop{Left: 4, Width: 5}}, "does not lie within"},
		{rgb, []modules.Module{photo.Tone{Grey: 0.5, White: 0.5}}, "below white"},
		{rgb, []modules.Module{photo.Tone{Points: [][2]float64{{0.5, 0}, {0.5, 1}}}}, "left to right"},
		{rgb, []modules.Module{photo.Mask{Shape: "image"}}, "need each other"},
		{rgb, []modules.Module{modules.Node{Module: photo.Resize{}, Blend: photo.Blend{}}}, "cannot be blended"},
		{rgb, []modules.Module{modules.Node{Module: photo.Tone{}, Blend: shared}}, "a mask node as its last"},
		{rgb, []modules.Module{photo.Resize{Width: 4}, photo.Mask{}, modules.Node{Module: photo.Tone{}, Blend: shared, Inputs: []string{"source", "mask"}}}, "one size"},
	} {
		_, _, err := bind(c.input, image.Rectangle{}, c.graph...)
		expectError(t, err, c.text)
	}
}
