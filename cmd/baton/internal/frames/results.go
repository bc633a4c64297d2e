package frames

import (
	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// Keep says which preprocessed frames a results file holds.
type Keep string

// The choices of frames.
const (
	KeepNone Keep = "none"
	KeepHits Keep = "hits"
	KeepAll  Keep = "all"
)

// Results describe a NeXus file of results.
type Results struct {
	Path       string
	Keep       Keep
	Bitshuffle bool

	// Inputs are never overwritten. Command is recorded.
	Inputs, Command []string
}

// A resultsFile tells its sink how the command treated each frame.
type resultsFile struct {
	*sinks.NeXus
	geometry   detector.Geometry
	integrates bool
	current    *Record

	// used is the geometry of the last origin.
	last Origin
	used frame.Geometry
}

func newResultsFile(o *Outputs) (f *resultsFile, err error) {
	_, integrate := CrystalsOf(o.Graph)
	f = &resultsFile{geometry: o.Geometry, integrates: integrate != nil}
	results := o.Results
	f.NeXus, err = sinks.NewNeXus(results.Path, o.Graph, sinks.NeXusOptions{
		Title: o.Title, Command: results.Command, Inputs: results.Inputs, Bitshuffle: results.Bitshuffle, Origin: f.origin,
		Renumbered: f.renumbered,
		Keep: func(*baton.Result) bool {
			return results.Keep == KeepAll || results.Keep == KeepHits && isHit(f.current)
		},
	})
	return f, err
}

func (f *resultsFile) add(r *Record) error {
	f.current = r
	return f.Add(r.Result)
}

func (f *resultsFile) discard() { _ = f.Discard() } // closing gives its failure again

// renumbered is of use only to merging.
func (f *resultsFile) renumbered(*baton.Result) int {
	if !f.integrates {
		return 0
	}
	return f.current.renumbered()
}

func (f *resultsFile) origin(*baton.Result) nexus.Origin {
	o := f.current.Origin
	return nexus.Origin{
		Series: o.Series, Channel: o.Channel, File: o.File, Width: o.Size.X, Height: o.Size.Y,
		Geometry: f.geometryUsed(o), MaskFrom: o.MaskFrom, LimitFrom: o.LimitFrom, Limit: o.Limit,
	}
}

// geometryUsed applies the overrides, and gives the figures of the central panel. Tilts are left out.
func (f *resultsFile) geometryUsed(o Origin) frame.Geometry {
	if o.File = ""; o != f.last {
		f.last, f.used = o, o.Geometry
		if setup := o.place(f.geometry); setup != nil && (f.geometry != detector.Geometry{} || o.Geometry.Distance == 0) {
			f.used = frame.GeometryOf(setup)
		}
	}
	return f.used
}
