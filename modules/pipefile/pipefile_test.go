package pipefile_test

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/photo"
	"github.com/pixelbaton/baton/modules/pipefile"
)

var registry = photo.Registry().With(detector.Registry().Entries...).With(modules.Entry{Module: Index{}}, modules.Entry{Module: Alarm{}})

func read(text string) ([]modules.Module, error) {
	return pipefile.Read(strings.NewReader(text), "p.toml", registry)
}

// checkReadsBack returns the text of a graph.
func checkReadsBack(t *testing.T, graph []modules.Module) string {
	t.Helper()
	var text strings.Builder
	if err := pipefile.Write(&text, graph, registry); err != nil {
		t.Fatal(err)
	}
	if again, err := read(text.String()); err != nil || !reflect.DeepEqual(again, graph) {
		t.Fatalf("%s\nreads as %+v, %v\nwant %+v", &text, again, err, graph)
	}
	return text.String()
}

func TestStoredFilesOfVersion1(t *testing.T) {
	beam := detector.Circle(100, 120, 8)
	beam.Name = "beam"
	for path, want := range map[string][]modules.Module{
		"testdata/detector-v1.toml": {
			detector.Preprocess{Saturation: 60000},
			detector.Spots{MinSize: 4, Geometry: detector.Geometry{Distance: 0.15}},
			detector.Regions{Regions: []detector.Region{beam}},
		},
		"testdata/photo-v1.toml": {
			modules.Node{Name: "levels", Module: photo.Levels{Temperature: 5200}},
			modules.Node{Name: "demosaic", Module: photo.Demosaic{}},
			modules.Node{Name: "orient", Module: photo.Orient{}},
			modules.Node{Name: "sky", Module: photo.Exposure{Stops: -1.5}, Blend: photo.Blend{Opacity: new(0.8), Mask: photo.Mask{Shape: "gradient", Y: -0.1}}},
			modules.Node{Name: "tone", Module: photo.Tone{Points: [][2]float64{{0, 0}, {0.5, 0.55}, {1, 1}}}},
			modules.Node{Name: "middle", Module: photo.Mask{Shape: "ellipse"}, Inputs: []string{"orient"}},
			modules.Node{Name: "sharpen", Module: photo.Sharpen{Threshold: new(0.0)}, Inputs: []string{"tone", "middle"}, Blend: photo.Blend{Mask: photo.Mask{Shape: "input"}}},
			modules.Node{Name: "encode", Module: photo.Encode{Depth: 16}},
		},
	} {
		if got, err := pipefile.ReadFile(path, registry); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v\nwant %+v", path, got, err, want)
		}
		checkReadsBack(t, want)
	}
}

func TestEachModulePrintsDefaultsThatAFileMayHold(t *testing.T) {
	for _, entry := range registry.Entries {
		if entry.Name() == "regions" || entry.Name() == "index" || entry.Name() == "outliers" { // none is valid alone
			continue
		}
		text := checkReadsBack(t, []modules.Module{entry.Module})
		if _, err := read(regexp.MustCompile("(?m)^# ").ReplaceAllString(text, "")); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestFaultsHaveTheirLineAndAWayOut(t *testing.T) {
	// Each | ends a line. The text begins on line 5, within a node.
	const start = "version = 1|[[node]]|module = 'levels'|[[node]]|"
	for text, want := range map[string]string{
		"module = 'exposrue'":                             `:5: unknown module "exposrue": did you mean "exposure"?`,
		"module = 'exposure'||stop = 1":                   `:7: exposure has no setting "stop": did you mean "stops"?`,
		"module = 'exposure'|stops = 11":                  `:6: stops is 11, and must be from -10 to 10`,
		"module = 'exposure'|stops = nan":                 `:6: stops is NaN, and must be a finite number`,
		"module = 'exposure'|stops = '1'":                 `:6: stops is the text "1", and must be a number`,
		"module = 'exposure'|stops = 1,5":                 `:6: not valid TOML`,
		"module = 'exposure'|stops = 1|stops = 2":         `:7: not valid TOML`,
		"module = “tone”":                                 `:5: not valid TOML: unexpected U+201C '“'`,
		"module =\u00a0'tone'":                            `:5: not valid TOML: unexpected U+00A0`,
		"module = 'exposure'|stops = −1":                  `:6: not valid TOML: unexpected U+2212`,
		"module = 'tone'|grey = 0.9|white = 0.5":          `:4: grey is 0.9, and must be below white`,
		"module = 'mask'|shape = 'image'":                 `:4: the shape "image" and the setting image need each other`,
		"module = 'crop'|left = 1.5":                      `:6: left is 1.5, and must be a whole number`,
		"module = 'encode'|depth = 12":                    `:6: depth is 12, and must be 8 or 16`,
		"module = 'spots'|sigma_strong = 0":               `:6: sigma_strong cannot be 0`,
		"module = 'tone'|points = [|[0, 0],|[1, 'a']]":    `:8: points is the text`,
		"module = 'tone'|[node.blend]|mode = 'color'":     `:7: mode cannot be "color": did you mean "colour"?`,
		"module = 'tone'|[node.blend.mask]|x = 1|yy = 1":  `:8: mask has no setting "yy": did you mean "y"?`,
		"module = 'tone'|blend.mask.image = 'absent.png'": `:6: image names absent.png, which is not a file`,
		"module = 'crop'|blend = {}":                      `:6: crop: this module cannot be blended`,
		"module = 'tone'|inputs = ['level']":              `:6: no node is named "level": did you mean "levels"?`,
		"module = 'tone'|name = 'levels'":                 `:6: the name "levels" is taken`,
		"stops = 1":                                       `:4: a node needs`,
		"module = 'tone'|[[nodes]]":                       `:6: unknown key "nodes": did you mean "node"?`,

		"module = 'tone'|inputs = ['crop']|[[node]]|module = 'crop'": `:6: the nodes form a cycle, each taking the next: tone ← crop ← tone`,
	} {
		if _, err := read(strings.ReplaceAll(start+text, "|", "\n")); err == nil || !strings.HasPrefix(err.Error(), "p.toml"+want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
	for text, want := range map[string]string{"": "version = 1", "version = 2": "up to version 1", "version = 1\n[node]": "[[node]]"} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestANodeThatIsMovedKeepsItsInputAndName(t *testing.T) {
	got, err := read(`version = 1
		node = [{module = 'exposure', inputs = ['exposure2']}, {module = 'levels', inputs = ['source']},
			{module = 'exposure'}, {module = 'tone'}]`)
	want := []modules.Module{
		modules.Node{Name: "levels", Module: photo.Levels{}, Inputs: []string{"source"}},
		modules.Node{Name: "exposure2", Module: photo.Exposure{}},
		modules.Node{Name: "exposure", Module: photo.Exposure{}, Inputs: []string{"exposure2"}},
		modules.Node{Name: "tone", Module: photo.Tone{}, Inputs: []string{"exposure2"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAMaskImageIsSoughtBesideTheFile(t *testing.T) {
	folder := t.TempDir()
	var picture bytes.Buffer
	if png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))) != nil || os.WriteFile(filepath.Join(folder, "m.png"), picture.Bytes(), 0o600) != nil {
		t.Fatal("cannot write the mask")
	}
	text := "version = 1\n[[node]]\nmodule = 'mask'\nshape = 'image'\nimage = 'm.png'"
	graph, err := pipefile.Read(strings.NewReader(text), filepath.Join(folder, "p.toml"), registry)
	var printed strings.Builder
	if err != nil || pipefile.Write(&printed, graph, registry) != nil || !strings.Contains(printed.String(), filepath.Join(folder, "m.png")) {
		t.Errorf("%v: %s", err, &printed)
	}
}

func TestWriteRefusesWhatWouldNotReadBack(t *testing.T) {
	type unknown struct{ photo.Tone }
	for _, module := range []modules.Module{detector.Preprocess{Mask: &frame.Mask{}}, unknown{}, photo.Mask{Image: &photo.Stencil{}}} {
		var text strings.Builder
		if err := pipefile.Write(&text, []modules.Module{module}, registry); err == nil || text.Len() > 0 {
			t.Errorf("%T: wrote %q", module, &text)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range []string{"testdata/photo-v1.toml", "testdata/detector-v1.toml"} {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add("version = 1\nnode = [{module = 'preprocess'}, {module = 'checksum', when = 'spots.hit'}, {module = 'spots', inputs = ['preprocess']}]")
	f.Fuzz(func(t *testing.T, text string) {
		graph, err := read(text)
		if err != nil {
			if fault, ok := errors.AsType[*pipefile.Error](err); !ok || fault.Line < 1 || fault.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("no line of the file: %v", err)
			}
			return
		}
		if _, err := modules.NewGraph(1, graph...); err != nil {
			t.Fatal(err)
		}
		checkReadsBack(t, graph)
	})
}
