package frames

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"
	"sync/atomic"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// ErrIncomplete says that some frames were not OK. Their lines and the summary have told why.
var ErrIncomplete = errors.New("some frames were damaged, missing or failed")

// Outputs say what becomes of the records.
type Outputs struct {
	Console *Console
	Format  sinks.Format
	Lines   sinks.LineOptions

	// Graph has the modules whose results are written.
	Graph []modules.Module

	// Total is the number of frames to come, or 0 if that is unknown.
	Total int

	// Skipped is set for a live stream.
	Skipped func() stream.Skipped

	// Publish and HTTP are addresses to listen on, and Report a file. Each may be empty.
	Publish, HTTP, Report string

	// Results, if it has a path, is the NeXus file.
	Results Results

	// RefinedGeometry and CrystFEL are files, and may be empty.
	RefinedGeometry, CrystFEL string

	// Merging, if it has a path, is the MTZ file.
	Merging Merging

	// Settling is nil unless the cell comes from the run's hits.
	Settling *Settling

	// Keeper may be nil. It is closed with the other outputs.
	Keeper *Keeper

	// Title and Grid are for the report, and Geometry for the summary too.
	Title    string
	Grid     report.Grid
	Geometry detector.Geometry
}

// OutputsFor returns the outputs' settings that follow from a graph and its input.
func OutputsFor(graph []modules.Module, input *Input) Outputs {
	grid := input.Grid
	if GroupOf(graph) > 1 {
		grid = nil // a sum has no one position
	}
	return Outputs{
		Graph: shown(graph), Lines: sinks.LineOptions{Series: input.Skipped != nil, Channel: input.Channels, File: input.Files},
		Total: input.Total, Skipped: input.Skipped,
		Title: input.Title, Grid: grid, Geometry: geometryOf(graph),
	}
}

// WantsRecall reports whether the records should have Recall.
func (o *Outputs) WantsRecall() bool { return o.Report != "" || o.HTTP != "" }

// LosesProfile reports whether the graph makes a profile that no output has room for.
func (o *Outputs) LosesProfile() bool {
	_, profile := find[detector.Profile](o.Graph)
	return profile && o.Format == sinks.Table && cmp.Or(o.Results.Path, o.Report, o.HTTP, o.Publish) == ""
}

// An output is one place where records go.
type output interface {
	add(*Record) error
	Close() error
}

// A plain output needs only the result.
type plain struct{ sinks.Sink }

func (p plain) add(r *Record) error { return p.Add(r.Result) }

// Consume sends every record to the outputs. However the records end, it finishes every file and
// prints the summary. If they fail before the first, earlier results and reports stay as they were.
func Consume(records iter.Seq2[*Record, error], o Outputs) error {
	tally := newTally(o.Skipped, o.Geometry)
	tally.keeper, tally.index = o.Keeper, newIndexTally(&o)
	_, absent := os.Stat(o.Results.Path)
	outputs, err := o.open(tally)
	if err != nil {
		return errors.Join(err, discardAll(outputs))
	}
	var done atomic.Int64
	stopProgress := o.Console.showProgress(&done, o.Total)
	tally.begin()
	err = distribute(records, outputs, tally, &done)
	finish := closeAll
	// Ctrl-C before the first frame leaves a file of no frames, but not in place of results.
	if err != nil && done.Load() == 0 && (absent == nil || !errors.Is(err, context.Canceled)) {
		finish = discardAll
	}
	closeErr := finish(outputs)
	err = cmp.Or(err, o.Keeper.failure())
	stopProgress()
	if done.Load() > 0 || o.Skipped != nil {
		facts, warnings := tally.describe()
		for _, file := range []report.Fact{{Name: "results", Value: o.Results.Path}, {Name: "stream", Value: o.CrystFEL}, {Name: "report", Value: o.Report}} {
			if file.Value != "" && done.Load() > 0 && closeErr == nil {
				facts = append(facts, file)
			}
		}
		o.Console.print(summaryText(facts, warnings))
	}
	if errors.Is(closeErr, err) { // a sink gives its failure again when it closes
		err = nil
	}
	if err = errors.Join(err, closeErr); err == nil && tally.statuses[sinks.OK] < tally.frames() {
		return ErrIncomplete
	}
	return err
}

func (o *Outputs) open(tally *tally) ([]output, error) {
	lines := &allOf{}
	outputs := []output{plain{lines}}
	if o.Lines.Kept = o.Keeper != nil; o.Lines.Kept {
		lines, outputs[0] = o.Keeper.lines, plain{o.Keeper}
	}
	stdout, err := sinks.NewLines(o.Console.results(), o.Format, o.Graph, o.Lines)
	if err != nil {
		return outputs, err
	}
	*lines = allOf{linesFor(o.Graph, stdout)}
	if o.RefinedGeometry != "" {
		if err := checkWritable(o.RefinedGeometry); err != nil {
			return outputs, err
		}
		outputs = append(outputs, &geometryFile{path: o.RefinedGeometry, tally: tally, notify: o.Console.Notify})
	}
	if o.Results.Path != "" {
		file, err := newResultsFile(o)
		if err != nil {
			return outputs, err
		}
		outputs = append(outputs, file)
	}
	if o.CrystFEL != "" {
		file, err := newCrystFELFile(o.CrystFEL, o)
		if err != nil {
			return outputs, err
		}
		outputs = append(outputs, file)
	}
	// Outputs close in order. Merging takes long, so the files that it could be done again from come first.
	if o.Merging.Path != "" {
		if tally.merge, err = newMergeOutput(o.Merging, o); err != nil {
			return outputs, err
		}
		outputs = append(outputs, tally.merge)
	}
	if o.WantsRecall() {
		reporter, err := newReporter(o, tally)
		if err != nil {
			return outputs, err
		}
		outputs = append(outputs, reporter)
	}
	if o.Publish != "" {
		publisher, err := newPublisher(o)
		if err != nil {
			return outputs, err
		}
		*lines = append(allOf{linesFor(o.Graph, publisher)}, *lines...)
	}
	return outputs, nil
}

func distribute(records iter.Seq2[*Record, error], outputs []output, tally *tally, done *atomic.Int64) error {
	for record, err := range records {
		if err != nil {
			return err
		}
		if done.Load() == 0 && failsAll(record) {
			return fmt.Errorf("%s: %s", cmp.Or(record.Origin.File, "the input"), record.Cause)
		}
		for i, output := range outputs {
			if err = output.add(record); i > 0 { // any keeper is the first
				err = tally.keeper.spare(err)
			}
			if err != nil {
				return err
			}
		}
		if tally.add(record); !record.EndsSeries {
			done.Add(int64(record.frames()))
		}
	}
	return nil
}

// failsAll reports whether a record shows settings that do not suit the files, such as a mask of another
// shape. A stream's next series may be different, and so may the next file's format or the next shot.
func failsAll(r *Record) bool {
	droppedShot := r.Origin.Setup != nil && r.Origin.Setup.Beam.Nominal != 0 && r.Origin.Geometry.Wavelength == 0
	return r.Status == sinks.Failed && r.Origin.Series == "" && !strings.HasPrefix(r.Cause, "unsupported:") && !droppedShot
}

// discardAll closes the outputs of a run that gave no record.
func discardAll(outputs []output) error {
	for _, output := range outputs {
		if file, ok := output.(interface{ discard() }); ok {
			file.discard()
		}
	}
	return closeAll(outputs)
}

func closeAll(outputs []output) (err error) {
	for _, output := range outputs {
		err = errors.Join(err, output.Close())
	}
	return err
}
