package frames

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	outputs    *Outputs
	path       string // of the first part
	integrates bool
	current    *Record

	// later are the paths of the other parts.
	later []string

	// used is the geometry of the last origin.
	last Origin
	used frame.Geometry
}

func newResultsFile(path string, o *Outputs) (*resultsFile, error) {
	_, integrate := CrystalsOf(o.Graph)
	f := &resultsFile{outputs: o, path: path, integrates: integrate != nil}
	return f, f.create(path)
}

func (f *resultsFile) create(path string) error {
	results := f.outputs.Results
	sink, err := sinks.NewNeXus(path, f.outputs.Graph, sinks.NeXusOptions{
		Title: f.outputs.Title, Command: results.Command, Inputs: results.Inputs, Bitshuffle: results.Bitshuffle, Origin: f.origin,
		Renumbered: f.renumbered,
		Keep: func(*baton.Result) bool {
			return results.Keep == KeepAll || results.Keep == KeepHits && isHit(f.current)
		},
	})
	if err == nil {
		f.NeXus = sink
	}
	return err
}

func (f *resultsFile) add(r *Record) error {
	if f.current = r; !f.Takes(r.Result) {
		if err := f.nextPart(); err != nil {
			return err
		}
	}
	return f.Add(r.Result)
}

// nextPart goes on in a file of its own, which replaces none.
func (f *resultsFile) nextPart() error {
	extension, full := filepath.Ext(f.path), f.NeXus
	for part := len(f.later) + 2; ; part++ {
		path := fmt.Sprintf("%s_part%d%s", strings.TrimSuffix(f.path, extension), part, extension)
		if _, err := os.Lstat(path); err != nil {
			f.outputs.Console.Notify(fmt.Sprintf("the results go on in %s from frame %d, since a profile's axis, the regions or the pixels' type have changed", path, f.current.Frame))
			f.later = append(f.later, path)
			return cmp.Or(f.create(path), full.Close())
		}
	}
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
		if setup := o.place(); setup != nil && (o.Overrides != detector.Geometry{} || o.Geometry.Distance == 0) {
			f.used = frame.GeometryOf(setup)
		}
	}
	return f.used
}
