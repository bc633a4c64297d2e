package frames

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// A warning is given if no hit is indexed, or fewer than poorRate of at least manyHits.
const manyHits, poorRate = 5, 0.5

// A given cell is doubted if its lattices explain less than poorShare of their frames' spots. One with a centring
// too many, or an edge halved, still indexes every frame, and explains at most half.
const poorShare = 0.55

// An indexTally is the part of the summary that is about lattices.
type indexTally struct {
	// settling is nil if the cell was given.
	settling *Settling

	// hasCell says that a later version of the settings has one.
	version int
	hasCell bool

	frames, tried, indexed int
	lattices, reflections  int
	spots, explained       int // in the indexed frames
	integrates             bool
	cell                   [6]moments
	residual               moments
	fit                    geometryFit

	// passed counts the hits that came before a cell had been found, from the first to the last.
	passed      int
	first, last string
}

// newIndexTally returns nil for a graph that does not index stills.
func newIndexTally(o *Outputs) *indexTally {
	index, integrate := CrystalsOf(o.Graph)
	if index == nil {
		return nil
	}
	return &indexTally{settling: o.Settling, integrates: integrate != nil}
}

// moments give the mean and standard deviation of some values, by Welford's method.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(value float64) {
	step := value - m.mean
	m.count++
	m.mean += step / m.count
	m.squares += step * (value - m.mean)
}

func (m moments) deviation() float64 { return math.Sqrt(m.squares / (m.count - 1)) }

func (t *indexTally) add(r *Record) {
	if t == nil {
		return
	}
	if t.frames++; r.Settings.Version != t.version {
		t.version, t.hasCell = r.Settings.Version, hasCell(r.Settings.Graph)
	}
	found, tried := baton.Value[crystal.Indexing](r.Result)
	if tried && (found.Indexed || isHit(r)) {
		t.tried++
	} else if t.settling != nil && isHit(r) {
		if t.last = fmt.Sprint("frame ", r.Frame); r.Origin.Series != "" {
			t.last += " of series " + r.Origin.Series
		}
		if t.passed++; t.passed == 1 {
			t.first = t.last
		}
	}
	if !found.Indexed {
		return
	}
	measured, _ := baton.Value[crystal.Integration](r.Result)
	t.indexed, t.lattices, t.reflections = t.indexed+1, t.lattices+len(found.Lattices), t.reflections+len(measured.Reflections)
	list, _ := baton.Value[detector.SpotList](r.Result)
	t.spots += len(list.Spots)
	for _, lattice := range found.Lattices {
		t.explained += int(lattice.Spots)
		for i, number := range lattice.Cell {
			t.cell[i].add(number)
		}
		t.residual.add(lattice.Residual)
	}
	t.fit.add(&r.Origin, found.Lattices)
}

func cellText(n [6]float64) string {
	return fmt.Sprintf("%.2f %.2f %.2f Å, %.2f %.2f %.2f°", n[0], n[1], n[2], n[3], n[4], n[5])
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

func (t *indexTally) facts(unit string) (facts []report.Fact) {
	if t == nil || t.frames == 0 {
		return nil
	}
	fact := func(name, format string, args ...any) {
		facts = append(facts, report.Fact{Name: name, Value: fmt.Sprintf(format, args...)})
	}
	if t.settling != nil && t.settling.latest().found() {
		fact("settled", "%v", t.settling.latest())
	}
	hits := t.tried + t.passed
	fact("indexed", "%s of %s (%.1f%%), which is %.1f%% of the %ss; %s", spell.Number(t.indexed), spell.Count(hits, "hit"),
		percent(t.indexed, hits), percent(t.indexed, t.frames), unit, spell.Count(t.lattices, "lattice"))
	if t.lattices == 0 {
		return facts
	}
	var mean, deviation [6]float64
	for i, number := range t.cell {
		mean[i], deviation[i] = number.mean, number.deviation()
	}
	if t.lattices == 1 {
		fact("cell", "%s", cellText(mean))
	} else {
		fact("cell", "mean %s; standard deviation %s", cellText(mean), cellText(deviation))
	}
	fact("residual", "%.2f pixels, from spots to their predictions", t.residual.mean)
	if facts = append(facts, t.fit.facts()...); t.integrates {
		fact("measured", "%s, %.0f a lattice", spell.Count(t.reflections, "reflection"), float64(t.reflections)/float64(t.lattices))
	}
	return facts
}

func (t *indexTally) warnings() (warnings []string) {
	switch {
	case t == nil || t.frames == 0:
		return nil
	case t.settling != nil && !t.settling.latest().found() && !t.hasCell:
		return []string{t.settling.latest().failure(t.passed)}
	case t.passed > 0:
		warnings = append(warnings, fmt.Sprintf("%s went unindexed before the cell was settled, from %s to %s", spell.Count(t.passed, "hit"), t.first, t.last))
	}
	poor := float64(t.indexed) < poorRate*float64(t.tried) && (t.tried >= manyHits || t.indexed == 0)
	if poor {
		advice := "check --cell and --space-group, or leave them out and give --index"
		if t.settling != nil {
			advice = "give --cell if the settled one is wrong"
		}
		warnings = append(warnings, fmt.Sprintf("%s of %s did not index: %s; check the beam centre, distance and wavelength; "+
			"--ice-rings or a higher --hit-spots leaves out hits that are no crystals", spell.Number(t.tried-t.indexed), spell.Count(t.tried, "hit"), advice))
	}
	if t.settling == nil && !poor && t.indexed >= manyHits && float64(t.explained) < poorShare*float64(t.spots) {
		warnings = append(warnings, fmt.Sprintf("the lattices explain only %.0f%% of their frames' spots: unless the rest are noise, "+
			"the cell is too small or the centring wrong, which --index with no --cell would show", percent(t.explained, t.spots)))
	}
	return append(warnings, t.fit.warnings(poor)...)
}

func (t *indexTally) metrics(send sender) {
	if t != nil {
		send(counter, "indexed_frames_total", "Frames in which a lattice was found.", float64(t.indexed), nil)
		send(counter, "lattices_total", "Lattices in all frames.", float64(t.lattices), nil)
	}
}

// withLattices makes the lines of every frame alike. One that was not tried gets an empty list of
// lattices, and a cell that was settled late is no change of settings unless there can be others.
type withLattices struct {
	sinks.Sink
	node     string
	versions bool
}

// newLines returns a sink for the lines of the run.
func (o *Outputs) newLines(out io.Writer, format sinks.Format, options sinks.LineOptions) (sinks.Sink, error) {
	options.Settings = o.serves() && format != sinks.Table
	lines, err := sinks.NewLines(out, format, o.Graph, options)
	for i, name := range modules.NamesOf(o.Graph) {
		if _, ok := find[crystal.Index](o.Graph[i : i+1]); ok {
			return withLattices{lines, name, o.serves()}, err
		}
	}
	return lines, err
}

func (w withLattices) Add(result *baton.Result) error {
	shown := *result
	if !w.versions {
		shown.Settings = baton.Settings{}
	}
	if _, tried := baton.Value[crystal.Indexing](result); !tried && result.Err == nil && !result.EndsSeries {
		shown.SetMeasurements(append(slices.Clip(result.Measurements()), baton.Measurement{Node: w.node, Value: crystal.Indexing{}}))
	}
	return w.Sink.Add(&shown)
}
