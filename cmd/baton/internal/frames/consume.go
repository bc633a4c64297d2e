package frames

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// ErrIncomplete says that some frames were not OK. Their lines and the summary have told why.
var ErrIncomplete = errors.New("some frames were damaged, missing or failed")

// Outputs say what becomes of the records.
type Outputs struct {
	Console *Console
	Format  Format
	Columns Columns

	// Total is the number of frames to come, or 0 if that is unknown.
	Total int

	// Skipped is set for a live stream.
	Skipped func() stream.Skipped

	// Publish and HTTP are addresses to listen on, and Report a file. Each may be empty.
	Publish, HTTP, Report string

	// Results, if it has a path, is the NeXus file.
	Results Results

	// Title and Grid are for the report, and Geometry for the summary too.
	Title    string
	Grid     report.Grid
	Geometry detector.Geometry
}

// OutputsFor returns the outputs' settings that follow from a graph and its input.
func OutputsFor(graph []modules.Module, input *Input) Outputs {
	columns := columnsOf(graph)
	columns.Series, columns.Channel, columns.File = input.Skipped != nil, input.Channels, input.Files
	grid := input.Grid
	if GroupOf(graph) > 1 {
		grid = nil // a sum has no one position
	}
	return Outputs{
		Columns: columns, Total: input.Total, Skipped: input.Skipped,
		Results: Results{Inputs: input.Paths, Graph: graph},
		Title:   input.Title, Grid: grid, Geometry: geometryOf(graph),
	}
}

// WantsRecall reports whether the records should have Recall.
func (o *Outputs) WantsRecall() bool { return o.Report != "" || o.HTTP != "" }

// A sink is one place where records go.
type sink interface {
	add(*Record) error
	close() error
}

// Consume sends every record to the outputs. However the records end, it finishes every file and
// prints the summary. If they fail before the first, earlier results and reports stay as they were.
func Consume(records iter.Seq2[*Record, error], o Outputs) error {
	tally := newTally(o.Skipped, o.Geometry)
	_, absent := os.Stat(o.Results.Path)
	sinks, err := o.open(tally)
	if err != nil {
		return errors.Join(err, discardAll(sinks))
	}
	var done atomic.Int64
	stopProgress := o.Console.showProgress(&done, o.Total)
	tally.begin()
	err = distribute(records, sinks, tally, &done)
	finish := closeAll
	// Ctrl-C before the first frame leaves a file of no frames, but not in place of results.
	if err != nil && done.Load() == 0 && (absent == nil || !errors.Is(err, context.Canceled)) {
		finish = discardAll
	}
	closeErr := finish(sinks)
	stopProgress()
	if done.Load() > 0 || o.Skipped != nil {
		facts, warnings := tally.describe()
		for _, file := range []report.Fact{{Name: "results", Value: o.Results.Path}, {Name: "report", Value: o.Report}} {
			if file.Value != "" && done.Load() > 0 && closeErr == nil {
				facts = append(facts, file)
			}
		}
		o.Console.print(summaryText(facts, warnings))
	}
	if errors.Is(closeErr, err) { // a sink gives its failure again when it closes
		err = nil
	}
	if err = errors.Join(err, closeErr); err == nil && tally.statuses[OK] < tally.frames() {
		return ErrIncomplete
	}
	return err
}

func (o *Outputs) open(tally *tally) ([]sink, error) {
	sinks := []sink{newPrinter(o.Console.results(), o.Format.layout(o.Columns))}
	if o.WantsRecall() {
		reporter, err := newReporter(o, tally)
		if err != nil {
			return sinks, err
		}
		sinks = append(sinks, reporter)
	}
	if o.Results.Path != "" {
		file, err := newResultsFile(o.Results, o.Title, o.Columns.Profile)
		if err != nil {
			return sinks, err
		}
		sinks = append(sinks, file)
	}
	if o.Publish != "" {
		publisher, err := newPublisher(o.Publish, o.Columns)
		if err != nil {
			return sinks, err
		}
		sinks = slices.Insert(sinks, 0, sink(publisher))
	}
	return sinks, nil
}

func distribute(records iter.Seq2[*Record, error], sinks []sink, tally *tally, done *atomic.Int64) error {
	for record, err := range records {
		if err != nil {
			return err
		}
		if done.Load() == 0 && failsAll(record) {
			return fmt.Errorf("%s: %s", cmp.Or(record.Origin.File, "the input"), record.Cause)
		}
		for _, sink := range sinks {
			if err := sink.add(record); err != nil {
				return err
			}
		}
		tally.add(record)
		done.Add(int64(record.frames()))
	}
	return nil
}

// failsAll reports whether a record shows settings that do not suit the files, such as a mask of another
// shape. A stream's next series may be different, and so may the next file's format or the next shot.
func failsAll(r *Record) bool {
	droppedShot := r.Origin.Setup != nil && r.Origin.Setup.Beam.Nominal != 0 && r.Origin.Geometry.Wavelength == 0
	return r.Status == Failed && r.Origin.Series == "" && !strings.HasPrefix(r.Cause, "unsupported:") && !droppedShot
}

// discardAll closes the sinks of a run that gave no record.
func discardAll(sinks []sink) error {
	for _, sink := range sinks {
		if file, ok := sink.(*resultsFile); ok {
			_ = file.writer.Discard() // closing gives its failure again
		}
	}
	return closeAll(sinks)
}

func closeAll(sinks []sink) (err error) {
	for _, sink := range sinks {
		err = errors.Join(err, sink.close())
	}
	return err
}
