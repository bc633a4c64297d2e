package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// writeSweep writes 30 frames of 1° about omega, which carries a chi of 20°, as sweep.h5 in a new current folder.
// It returns the crystal's basis with both axes at 0.
func writeSweep(t *testing.T) symmetry.Basis {
	t.Chdir(t.TempDir())
	const side, pixel, distance, start, chi = 400, 200e-6, 0.09, 15.0, 20.0
	omegaAxis, chiAxis := geometry.Vector{X: -1}, geometry.Vector{Z: 1}
	e := &stills.Experiment{
		Cell:  symmetry.Cell{A: 31, B: 42, C: 53, Alpha: 90, Beta: 90, Gamma: 90},
		Setup: stills.Square(side, pixel, distance, 1, 0), Resolution: 2.5, Mosaic: 0.15, Background: 0.5,
	}
	random := rand.New(rand.NewPCG(1, 1))
	basis := e.Crystal(random).Basis
	mounted := basis
	for i, row := range basis {
		v := geometry.Vector{X: row[0], Y: row[1], Z: row[2]}.Turned(chiAxis, chi)
		mounted[i] = [3]float64{v.X, v.Y, v.Z}
	}

	file, err := h5file.Create("sweep.h5")
	if err != nil {
		t.Fatal(err)
	}
	const detector, axes = "/entry/instrument/detector", "/entry/sample/transformations"
	for _, group := range [][2]string{
		{"/entry", "NXentry"}, {"/entry/data", "NXdata"}, {"/entry/instrument", "NXinstrument"}, {"/entry/instrument/beam", "NXbeam"},
		{detector, "NXdetector"}, {"/entry/sample", "NXsample"}, {axes, "NXtransformations"},
	} {
		file.Group(group[0], group[1])
	}
	file.Quantity("/entry/instrument/beam/incident_wavelength", 1.0, "angstrom")
	file.Quantity(detector+"/detector_distance", distance, "m")
	for _, along := range []string{"x", "y"} {
		file.Quantity(detector+"/beam_center_"+along, side/2.0, "pixel")
		file.Quantity(detector+"/"+along+"_pixel_size", pixel, "m")
	}
	data, angles := file.Table("/entry/data/data", h5file.Shape{Element: uint16(0), Row: []uint64{side, side}, ChunkRows: 1}), make([]float64, 30)
	for i := range angles {
		angles[i] = start + float64(i)
		data.Append(1, e.Frame(random, e.Sweep(mounted, 1, omegaAxis, angles[i], angles[i]+1)...))
	}
	axis := func(name string, angles []float64, direction geometry.Vector, on string) {
		file.Quantity(axes+name, angles, "deg")
		file.Attribute(axes+name, "transformation_type", "rotation")
		file.Attribute(axes+name, "vector", []float64{direction.X, direction.Y, direction.Z})
		file.Attribute(axes+name, "depends_on", on)
	}
	axis("/omega", angles, omegaAxis, ".")
	axis("/chi", []float64{chi}, chiAxis, axes+"/omega")
	file.Value("/entry/sample/depends_on", axes+"/chi")
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	return basis
}

func TestASweepGivesItsBasisWithEveryAxisAtZero(t *testing.T) {
	want := writeSweep(t)
	for _, flags := range []string{"--index", "--cell 31,42,53,90,90,90 --space-group P222 --frames 10:", "--index --sum 2"} {
		lines := framesLine(t, "sweep.h5 --spots-3d "+flags).ends(exitDone, "in 1 sweep; 1 indexed", "cell     oP, ").lines()
		lattices := lines[len(lines)-1]["lattices"].([]any)
		if len(lattices) != 1 {
			t.Fatalf("%s: the lattices are %v", flags, lattices)
		}
		for i, row := range lattices[0].(frameLine)["basis"].([]any) {
			var same, opposite float64
			for j, value := range row.([]any) {
				same, opposite = math.Hypot(same, value.(float64)-want[i][j]), math.Hypot(opposite, value.(float64)+want[i][j])
			}
			if min(same, opposite) > 0.15 {
				t.Errorf("%s: row %d is %v, want ±%v", flags, i, row, want[i])
			}
		}
	}
	framesLine(t, "sweep.h5 --spots-3d --cell 20,25,70,90,90,90").ends(exitDone, "0 indexed", "none: no lattice")
}

func TestEachFilesSpotsAreStoredAndItsFramesKeepTheirResults(t *testing.T) {
	writeSweep(t)
	inPython(t, `import shutil; shutil.copy("sweep.h5", "twin.h5")`)
	lines := framesLine(t, "sweep.h5 twin.h5 --spots-3d --out spots.h5").ends(exitDone, "3-D spots in 2 sweeps").lines()
	expectSameResults(t, lines[:30], framesLine(t, "sweep.h5 --spots").ends(exitDone).lines())
	count := asJSON(lines[30]["spots_3d"])
	got := inPython(t, `
s = h5py.File("spots.h5")["entry/spots_3d"]
one, two = (s["series"][:] == n for n in (0, 1))
print(one.sum(), two.sum(), all((s[k][:][one] == s[k][:][two]).all() for k in "xyz"), np.allclose(s["angle"][:], 15 + s["z"][:]), one.sum() > 500)`)
	if want := count + " " + count + " True True True"; got != want {
		t.Errorf("the file gives %q, want %q", got, want)
	}
}

func TestASweepIsNotCutIntoParts(t *testing.T) {
	writeSweep(t)
	framesLine(t, "sweep.h5 --spots-3d --shard 1/2").ends(exitUsage, "sweep")
}
