package crystal_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

// A mergeTrial makes crystals as indexing and integration would give them, with no pixels between.
type mergeTrial struct {
	cell       symmetry.Cell
	spaceGroup string
	resolution float64

	// partiality is of the offset in the widths of a Gaussian, and of 1/d. With nil it is that Gaussian.
	partiality func(x, s float64) float64

	// brightness is the mean intensity at low resolution, and scatter the share by which observations err besides counting.
	brightness, scatter float64

	// scrambled indexes each crystal in any of the ways that its lattice allows.
	scrambled bool

	group      *symmetry.Group
	truth      func(symmetry.Miller) float64
	experiment stills.Experiment
	random     *rand.Rand
}

var mergeMonoclinic = symmetry.Cell{A: 42.3, B: 51.7, C: 34.9, Alpha: 90, Beta: 103.4, Gamma: 90}

func (m mergeTrial) start(t testing.TB) *mergeTrial {
	t.Helper()
	if m.cell == (symmetry.Cell{}) {
		m.cell, m.spaceGroup = mergeMonoclinic, "P21"
	}
	var err error
	if m.group, err = symmetry.GroupOf(m.spaceGroup, m.cell); err != nil {
		t.Fatal(err)
	}
	m.truth = stills.Wilson(m.cell, func(hkl symmetry.Miller) symmetry.Miller {
		asu, _ := m.group.Unique(hkl)
		return asu
	}, cmp.Or(m.brightness, 1500), 22, 7)
	// The prediction reaches four of the widths that crystal gives its points.
	m.experiment = stills.Experiment{
		Cell: m.cell, Centring: m.group.Centring, Setup: stills.Square(1000, 2e-4, 0.12, 1, 0), Resolution: cmp.Or(m.resolution, 2.6),
		Mosaic: 0.09, DomainSize: 1900, Polarisation: 1, ScaleSpread: 0.7, CellSpread: 0.001,
	}
	m.random = rand.New(rand.NewPCG(1, 2))
	return &m
}

// crystal has its own scale, B and widths, and a basis that is out by 0.02° and 0.03%.
func (m *mergeTrial) crystal() crystal.Crystal {
	normal := m.random.NormFloat64
	made := m.experiment.Crystal(m.random)
	way := m.group.Rotations[0]
	if ways := m.group.Ambiguities(m.cell); m.scrambled {
		way = ways[m.random.IntN(len(ways))]
	}
	c := crystal.Crystal{Basis: way.Matrix().Times(made.Basis), Wavelength: 1}
	axis, angle, swelling := geometry.Vector{X: normal(), Y: normal(), Z: normal()}.Unit(), 0.02*normal(), 1+3e-4*normal()
	for i, row := range c.Basis {
		v := geometry.Vector{X: row[0], Y: row[1], Z: row[2]}.Turned(axis, angle).Scaled(swelling)
		c.Basis[i] = [3]float64{v.X, v.Y, v.Z}
	}
	b, size, mosaic := 3*normal(), 4e-4*math.Exp(0.1*normal()), 1.2e-3*math.Exp(0.2*normal())
	for _, r := range made.Reflections {
		s := r.Q.Length()
		x := r.Offset / math.Hypot(size, mosaic*s)
		partiality := math.Exp(-x * x / 2)
		if m.partiality != nil {
			partiality = m.partiality(x, s)
		}
		const background = 20
		counts := made.Scale * math.Exp(-b*s*s/2+m.scatter*normal()) * partiality * r.Polarisation * m.truth(r.HKL)
		counts += math.Sqrt(counts+background) * normal()
		c.Reflections = append(c.Reflections, crystal.Reflection{
			HKL: way.Apply(r.HKL), Intensity: float32(counts), Sigma: float32(math.Sqrt(max(counts+background, 1))), Polarisation: float32(r.Polarisation),
		})
	}
	return c
}

func (m *mergeTrial) crystals(count int) (all []crystal.Crystal) {
	for range count {
		all = append(all, m.crystal())
	}
	return all
}

// merge gives the crystals to the groups in turn.
func (m *mergeTrial) merge(t testing.TB, o crystal.MergeOptions, crystals []crystal.Crystal) []crystal.Merged {
	t.Helper()
	merger := m.merger(t, o)
	for i, c := range crystals {
		if err := merger.Add(i%max(o.Groups, 1), c); err != nil {
			t.Fatal(err)
		}
	}
	sets, err := merger.Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return sets
}

func (m *mergeTrial) merger(t testing.TB, o crystal.MergeOptions) *crystal.Merger {
	t.Helper()
	o.Cell, o.SpaceGroup, o.Folder = m.cell, m.spaceGroup, cmp.Or(o.Folder, t.TempDir())
	merger, err := crystal.NewMerger(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := merger.Close(); err != nil {
			t.Error(err)
		}
	})
	return merger
}

// s2 is 1/d².
func (m *mergeTrial) s2(hkl symmetry.Miller) float64 {
	q := symmetry.Basis{{float64(hkl[0]), float64(hkl[1]), float64(hkl[2])}}.Times(m.cell.Basis().Reciprocal())[0]
	return q[0]*q[0] + q[1]*q[1] + q[2]*q[2]
}

func mergedColumn(file *mtz.File, label string) (values []float64) {
	for _, column := range file.Columns {
		if column.Label == label {
			for _, value := range column.Values {
				values = append(values, float64(value))
			}
		}
	}
	return values
}

// truthOf returns the true intensities of a file's reflections, once an operator has been applied to them.
func (m *mergeTrial) truthOf(file *mtz.File, way symmetry.Operator) (values []float64) {
	for _, hkl := range file.HKL {
		values = append(values, m.truth(way.Apply(hkl)))
	}
	return values
}

// correlation is that of all a file's reflections with the truth, in the way of indexing that suits it best.
func (m *mergeTrial) correlation(file *mtz.File) (best float64, way int) {
	for i, operator := range m.group.Ambiguities(m.cell) {
		if cc := stat.Correlation(mergedColumn(file, "IMEAN"), m.truthOf(file, operator), nil); cc > best {
			best, way = cc, i
		}
	}
	return best, way
}

// deviations returns the root mean square of the errors in sigmas, after a smooth scale by resolution.
func (m *mergeTrial) deviations(file *mtz.File) float64 {
	got, sigma, want := mergedColumn(file, "IMEAN"), mergedColumn(file, "SIGIMEAN"), m.truthOf(file, m.group.Rotations[0])
	ring := make([]int, len(got))
	var sums [100][2]float64
	for i, hkl := range file.HKL {
		ring[i] = int(40 * math.Sqrt(m.s2(hkl)))
		weight := want[i] / (sigma[i]*sigma[i] + 0.04*want[i]*want[i])
		sums[ring[i]][0] += weight * got[i]
		sums[ring[i]][1] += weight * want[i]
	}
	var squares float64
	for i := range got {
		z := (got[i] - want[i]*sums[ring[i]][0]/sums[ring[i]][1]) / sigma[i]
		squares += z * z
	}
	return math.Sqrt(squares / float64(len(got)))
}

// plainCorrelation is what a mean gives, with one scale for each crystal and no partiality.
func (m *mergeTrial) plainCorrelation(crystals []crystal.Crystal) float64 {
	sums := map[symmetry.Miller][2]float64{}
	for _, c := range crystals {
		var scale float64
		for _, r := range c.Reflections {
			scale += float64(r.Intensity/r.Polarisation) / float64(len(c.Reflections))
		}
		for _, r := range c.Reflections {
			asu, _ := m.group.Unique(r.HKL)
			sums[asu] = [2]float64{sums[asu][0] + float64(r.Intensity/r.Polarisation), sums[asu][1] + scale}
		}
	}
	var got, want []float64
	for hkl, sum := range sums {
		got, want = append(got, sum[0]/sum[1]), append(want, m.truth(hkl))
	}
	return stat.Correlation(got, want, nil)
}
