package settings_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

type table = map[string]any

var lysozyme = symmetry.Cell{A: 79, B: 79, C: 38, Alpha: 90, Beta: 90, Gamma: 90}

// everything has each module, with its defaults.
func everything() settings.Set {
	return settings.Set{Graph: []modules.Module{
		detector.Preprocess{}, detector.Checksum{}, detector.Spots{}, modules.Node{Module: crystal.Index{Cell: lysozyme}, When: "spots.hit"},
		crystal.Integrate{}, crystal.Sweep{Index: &crystal.Index{}}, detector.Profile{}, detector.Regions{},
	}}
}

type hidden struct {
	detector.Profile `toml:"profile"`
}

func (hidden) Hidden() {}

// A mask is deeply equal only to itself.
var leftPixel, rightPixel = maskOf(1, 0), maskOf(0, 1)

// flagged is as flags make it, from files that lie outside any root.
func flagged() settings.Set {
	g := detector.Geometry{Distance: 0.2, BeamX: settings.Edge, Setup: &geometry.Setup{Panels: make([]geometry.FlatPanel, 64)}}
	for i := range g.Setup.Panels {
		g.Setup.Panels[i] = geometry.FlatPanel{Row: i, Width: 2, Height: 1, Origin: geometry.Vector{Z: 0.1}}
	}
	added := &detector.AddedMask{Masks: []*frame.Mask{rightPixel}, Shapes: []detector.Region{detector.Ring(3, 4)}, Geometry: g}
	return settings.Set{
		Graph: []modules.Module{
			detector.Preprocess{Mask: leftPixel, AddMask: added, Sum: 2}, detector.Spots{MinSize: 4, Geometry: g},
			crystal.Sweep{MinSize: 4, Geometry: g, Index: &crystal.Index{Cell: lysozyme}},
			modules.Node{Name: "profile", Module: hidden{detector.Profile{Geometry: g}}},
		},
		MaskFrom: "/elsewhere/m\xff.npy", AddedFrom: []string{"../a.npy"}, GeometryFrom: "/elsewhere/d.geom", Geometry: g,
	}
}

func maskOf(row ...byte) *frame.Mask { return frame.NewMask(len(row), 1, row) }

func npy(row ...byte) string {
	header := fmt.Sprintf("{'descr': '|u1', 'fortran_order': False, 'shape': (1, %d)}\n", len(row))
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + string(row)
}

func poni(distance float64) string {
	return fmt.Sprintf("PixelSize1: 1e-4\nPixelSize2: 1e-4\nDistance: %g\nPoni1: 0.01\nPoni2: 0.02\nRot1: 0\nRot2: 0\nRot3: 0\n", distance)
}

const geom = `clen = 0.1
res = 10000
photon_energy = 12000
mask_file = ../absent.h5
mask = /data
p/min_fs = 0
p/max_fs = 9
p/min_ss = 0
p/max_ss = 9
p/fs = x
p/ss = y
p/corner_x = -5
p/corner_y = -5
`

func write(t testing.TB, folder, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func decode(t testing.TB, text string) (patch table) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &patch); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return patch
}

func encode(t testing.TB, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// at follows a path in a document.
func at(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		t, _ := value.(table)
		value = t[key]
	}
	return value
}

func patch(t testing.TB, s settings.Set, root, text string) settings.Set {
	t.Helper()
	patched, err := s.Patch(decode(t, text), root)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	checkDocument(t, patched)
	return patched
}

// refusal returns the text of a patch's error, which must have a path.
func refusal(t testing.TB, s settings.Set, root, text, path string) string {
	t.Helper()
	_, err := s.Patch(decode(t, text), root)
	if refused, ok := errors.AsType[*settings.Error](err); !ok || refused.Path != path || !strings.HasPrefix(err.Error(), path) {
		t.Errorf("%s: got %v, want an error at %s", text, err, path)
	}
	return fmt.Sprint(err)
}

func faultsOf(schema *huma.Schema, value any) []error {
	var result huma.ValidateResult
	huma.Validate(nil, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, value, &result)
	return result.Errors
}

// checkDocument sends a document through JSON, to its schema and back to its set. With no root, no file can be read.
func checkDocument(t testing.TB, s settings.Set) {
	t.Helper()
	document := decode(t, encode(t, s.Document()))
	document["version"] = 3.0
	if faults := faultsOf(s.Schema(), document); faults != nil {
		t.Errorf("the document does not fit the schema: %v", faults)
	}
	if again, err := s.Patch(document, ""); err != nil || !reflect.DeepEqual(again, s) {
		t.Errorf("its own document changes %+v\nto %+v, %v", s, again, err)
	}
}

func module[T modules.Module](s settings.Set) (found T) {
	for _, m := range s.Graph {
		if found, ok := modules.AsNode(m).Module.(T); ok {
			return found
		}
	}
	return found
}
