package settings_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestEveryModuleFollowsTheGeometry(t *testing.T) {
	s := patch(t, flagged(), "", `{"geometry":{"distance":0.3,"beam_x":null,"beam_y":0}}`)
	want, sweep := detector.Geometry{Distance: 0.3, BeamY: settings.Edge, Setup: flagged().Geometry.Setup}, module[crystal.Sweep](s)
	for i, got := range []detector.Geometry{
		s.Geometry, module[detector.Preprocess](s).AddMask.Geometry, module[detector.Spots](s).Geometry,
		sweep.Geometry, sweep.Index.Geometry, module[hidden](s).Geometry,
	} {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("geometry %d is %+v", i, got)
		}
	}
	if got := at(s.Document(), "geometry.beam_y"); got != 0.0 {
		t.Errorf("a beam at the edge is shown as %v", got)
	}
	if s = patch(t, s, "", `{"geometry":null}`); s.GeometryFrom != "" || module[detector.Spots](s).Geometry != (detector.Geometry{}) {
		t.Errorf("null left %+v", s)
	}

	s = patch(t, settings.Set{Graph: []modules.Module{detector.Preprocess{}}}, "", `{"geometry":{"distance":0.3}}`)
	if s = patch(t, s, "", `{"preprocess":{"add_mask":{"shapes":["ring:3,4"]}}}`); module[detector.Preprocess](s).AddMask.Geometry.Distance != 0.3 {
		t.Errorf("a new ring lacks the geometry: %+v", s)
	}
}

func TestANodeMayHaveItsOwnGeometry(t *testing.T) {
	filed := detector.Geometry{Distance: 0.2}
	s := settings.Set{Graph: []modules.Module{detector.Preprocess{}, detector.Spots{Geometry: filed}, detector.Profile{Geometry: filed}}}
	if document := s.Document(); at(document, "geometry.distance") != 0.2 || at(document, "spots.geometry") != nil {
		t.Errorf("what a pipeline file's nodes agree on is not common: %v", document)
	}
	s = patch(t, s, "", `{"profile":{"geometry":{"distance":0.5}}}`)
	s = patch(t, s, "", `{"geometry":{"wavelength":1.5}}`)
	if document := s.Document(); at(document, "geometry.distance") != 0.2 || at(document, "spots.geometry") != nil ||
		module[detector.Profile](s).Geometry != (detector.Geometry{Distance: 0.5, Wavelength: 1.5}) || at(document, "profile.geometry.distance") != 0.5 {
		t.Errorf("got %v", document)
	}
	if s = patch(t, s, "", `{"profile":{"geometry":null}}`); module[detector.Profile](s).Geometry != (detector.Geometry{Distance: 0.2, Wavelength: 1.5}) {
		t.Errorf("null gave %+v", s)
	}
}

func TestAGeometryFileIsReadAnewWithoutItsDigest(t *testing.T) {
	root := t.TempDir()
	write(t, root, "a.poni", poni(0.1))
	write(t, root, "a.geom", geom)
	first := patch(t, flagged(), root, `{"geometry":{"file":"a.poni"}}`)
	if g := module[detector.Spots](first).Geometry; first.GeometryFrom != "a.poni" || g.Poni.Distance != 0.1 || g.Setup != nil || g.Distance != 0.2 {
		t.Errorf("got %+v", g)
	}
	write(t, root, "a.poni", poni(0.4))
	document := first.Document()
	if !reflect.DeepEqual(patch(t, first, root, encode(t, document)), first) {
		t.Error("the file was read in spite of its digest")
	}
	second := patch(t, first, root, `{"geometry":{"file":"a.poni"}}`)
	if second.Geometry.Poni.Distance != 0.4 || at(second.Document(), "geometry.digest") == at(document, "geometry.digest") {
		t.Errorf("the file was not read anew: %+v", second.Geometry)
	}
	document["geometry"].(table)["file"] = "a.geom"
	if g := patch(t, first, root, encode(t, document)).Geometry; g.Poni.Distance != 0 || len(g.Setup.Panels) != 1 {
		t.Errorf("a document with another file gave %+v", g)
	}
	if s := patch(t, first, root, `{"geometry":{"file":null}}`); s.GeometryFrom != "" || s.Geometry != (detector.Geometry{Distance: 0.2, BeamX: settings.Edge}) {
		t.Errorf("null left %+v", s.Geometry)
	}
}

func TestAMaskIsReadAnewWithoutItsDigest(t *testing.T) {
	root, s := t.TempDir(), flagged()
	write(t, root, "m.npy", npy(1, 0))
	write(t, root, "long.npy", npy(1, 0, 0))
	first := patch(t, s, root, `{"mask":{"file":"m.npy"}}`)
	if first.MaskFrom != "m.npy" || module[detector.Preprocess](first).Mask != module[detector.Preprocess](s).Mask {
		t.Error("a mask of the same content is not shared")
	}
	write(t, root, "m.npy", npy(1, 1))
	if !reflect.DeepEqual(patch(t, first, root, encode(t, first.Document())), first) {
		t.Error("the file was read in spite of its digest")
	}
	second, digest := patch(t, first, root, `{"mask":{"file":"m.npy"}}`), at(first.Document(), "mask.digest").(string)
	if !module[detector.Preprocess](second).Mask.Equal(maskOf(1, 1)) || at(second.Document(), "mask.digest") == digest {
		t.Error("the file was not read anew")
	}

	if text := refusal(t, s, root, `{"mask":{"add":["../a.npy","m.npy"]}}`, "mask.add.0"); !strings.Contains(text, "repeat the digest") {
		t.Error(text)
	}
	more := patch(t, s, root, `{"mask":{"add":["../a.npy","m.npy"],"digest":"`+digest+`"}}`)
	if added := module[detector.Preprocess](more).AddMask; len(added.Masks) != 2 || !added.Masks[0].Equal(maskOf(0, 1)) || !added.Masks[1].Equal(maskOf(1, 1)) {
		t.Errorf("got %+v", added)
	}
	if text := refusal(t, s, root, `{"mask":{"add":["long.npy"]}}`, "mask"); !strings.Contains(text, "long.npy has 1 rows and 3 columns") {
		t.Error(text)
	}
	none := patch(t, more, root, `{"mask":null}`)
	if p := module[detector.Preprocess](none); none.MaskFrom != "" || none.AddedFrom != nil || p.Mask != nil || p.AddMask.Masks != nil || len(p.AddMask.Shapes) != 1 {
		t.Errorf("null left %+v", none)
	}
	if !reflect.DeepEqual(s, flagged()) {
		t.Error("a patch changed the set that it was applied to")
	}
}

func TestNothingOutsideTheRootIsReadOrToldOf(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	write(t, root, "big.geom", geom)
	write(t, root, "zipped.geom", "\x1f\x8b")
	if err := errors.Join(
		os.Symlink(outside, root+"/folder"), os.Symlink(outside+"/a.poni", root+"/link.poni"),
		syscall.Mkfifo(root+"/pipe.poni", 0o600), os.Truncate(root+"/big.geom", 9<<20),
	); err != nil {
		t.Fatal(err)
	}
	for key, content := range map[string]string{"geometry": poni(0.1), "mask": npy(1, 1)} {
		for _, name := range []string{"../" + filepath.Base(outside) + "/a.poni", outside + "/a.poni", "folder/a.poni", "link.poni", "pipe.poni", "."} {
			text := encode(t, table{key: table{"file": name}})
			write(t, outside, "a.poni", content)
			present := refusal(t, everything(), root, text, key+".file")
			if err := os.Remove(outside + "/a.poni"); err != nil {
				t.Fatal(err)
			}
			if absent := refusal(t, everything(), root, text, key+".file"); absent != present {
				t.Errorf("with its target, %s; without, %s", present, absent)
			}
		}
	}
	for _, name := range []string{"big.geom", "zipped.geom"} {
		if text := refusal(t, everything(), root, `{"geometry":{"file":"`+name+`"}}`, "geometry.file"); !strings.Contains(text, "plain text of at most 8 MiB") {
			t.Error(text)
		}
	}
}
