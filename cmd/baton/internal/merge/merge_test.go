package merge

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

func FuzzGroupsStayInTheirFolder(f *testing.F) {
	for _, text := range []string{"light,dark", " 1ms , 1.5ms,1ms", "a,../b", "a,,b", "a,a", "hell,dünkel"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		groups, err := ParseGroups(text)
		if err != nil || text == "" {
			return
		}
		target, paths := Target{Path: "out/run.mtz", Groups: groups}, map[string]bool{}
		for _, name := range groups {
			path := target.pathOf(name)
			if paths[path] = true; filepath.Dir(path) != "out" || filepath.Ext(path) != ".mtz" {
				t.Errorf("%q gives %s", name, path)
			}
		}
		if len(paths) < 2 || len(groups) != strings.Count(text, ",")+1 {
			t.Errorf("%q gives %q", text, groups)
		}
	})
}

// storeFrame writes a results file of frame 7, with one lattice and two reflections. Its nodes have unusual names.
func storeFrame(t *testing.T, settings string, hkl nexus.Value) string {
	if _, err := hdf5.Version(); err != nil {
		t.Skip(err)
	}
	path := filepath.Join(t.TempDir(), "run.h5")
	writer, err := nexus.Create(path, nexus.Options{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	floats := func(path string, values ...float64) nexus.Value { return nexus.Value{Path: path, Data: values} }
	err = writer.Add(nexus.Frame{Number: 7, Status: "ok", Results: nexus.Results{Lists: []nexus.List{
		{Path: "find/lattices", Count: 1, Fields: []nexus.Value{
			{Path: "basis", Dims: []int{3, 3}, Data: []float64{0, 30, 0, 0, 0, 40, 50, 0, 0}}, floats("wavelength", 1.5),
		}},
		{Path: "boxes/reflections", Count: 2, Fields: []nexus.Value{
			hkl, {Path: "lattice", Data: []int64{0, 0}}, floats("intensity", 10, -2), floats("sigma", 4, 3), floats("polarisation", 1, 0.5),
		}},
	}}})
	if closeErr := writer.Close(); err != nil || closeErr != nil {
		t.Fatal(err, closeErr)
	}
	return path
}

const storedSettings = "[[index]]\ncell = '30,40,50,90,90,90'\nspace_group = 'P222'\n[[integrate]]\n"

var storedIndices = nexus.Value{Path: "hkl", Dims: []int{3}, Data: []int64{1, 2, 3, -4, 5, -6}}

func TestResultsAreFoundByTheirLists(t *testing.T) {
	file, err := openResults(storeFrame(t, storedSettings, storedIndices))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	frame, crystals, err := file.next()
	want := crystal.Reflection{HKL: symmetry.Miller{-4, 5, -6}, Intensity: -2, Sigma: 3, Polarisation: 0.5}
	if err != nil || frame != 7 || len(crystals) != 1 || crystals[0].Basis[1][2] != 40 || crystals[0].Wavelength != 1.5 || crystals[0].Reflections[1] != want {
		t.Errorf("frame %d has %+v: %v", frame, crystals, err)
	}
	if index := file.indexed(); index.Cell.B != 40 || index.SpaceGroup != "P222" {
		t.Errorf("it was indexed with %+v", index)
	}
}

func TestResultsOfAnotherShapeAreRefused(t *testing.T) {
	path := storeFrame(t, storedSettings, nexus.Value{Path: "hkl", Data: []int64{1, 2}})
	if _, err := openResults(path); err == nil || !strings.Contains(err.Error(), path+": /entry/results/boxes/reflections/hkl") {
		t.Errorf("the error is %v", err)
	}
}

func FuzzStoredSettings(f *testing.F) {
	for _, text := range []string{storedSettings, "", "index = 3", "[[index]]\ncell = '1,2'\n[[integrate]]", "[[integrate]]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, settings string) {
		path := storeFrame(t, settings, storedIndices)
		if file, err := openResults(path); err == nil {
			_ = file.Close()
		} else if !strings.Contains(err.Error(), path) {
			t.Errorf("%q does not name the file", err)
		}
	})
}

func TestAnInterruptEndsTheReading(t *testing.T) {
	inputs := Inputs{Paths: []string{storeFrame(t, storedSettings, storedIndices)}}
	index, err := inputs.Complete(crystal.Index{})
	if err != nil {
		t.Fatal(err)
	}
	target := Target{Path: filepath.Join(t.TempDir(), "run.mtz")}
	job, err := NewJob(target, index)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = job.Close() }()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, ctx := range []context.Context{t.Context(), ended} {
		if whole, err := inputs.Feed(ctx, job, func(notice string) { t.Error(notice) }); !whole || err != nil {
			t.Fatal(whole, err)
		}
	}
	if _, all, final := job.Statistics(); all[0].Crystals != 1 || final {
		t.Errorf("%d crystals were read, want the one from before", all[0].Crystals)
	}
	if names, _ := os.ReadDir(filepath.Dir(target.Path)); len(names) > 0 {
		t.Errorf("the folder has %v before the end", names)
	}
}
