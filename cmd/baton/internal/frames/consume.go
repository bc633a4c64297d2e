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
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/formats/series"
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

	// Context ends when the run is interrupted. System computes frames again, for the page.
	Context context.Context
	System  *baton.System

	// Settings are those of the job. They may be nil if nothing is served.
	Settings *settings.Live

	// These are as in an [Input].
	Title    string
	Total    int
	Arriving bool
	Files    *series.Source
	Stream   *stream.Source

	// Publish is an address to listen on, and may be empty. PublishSeries adds messages about series.
	Publish       string
	PublishSeries bool

	Serving Serving
	Scans   Scans

	// Results, if it has a path, is the NeXus file.
	Results Results

	// These are files, and may be empty.
	Report, SummaryFile, HotFile, RefinedGeometry, CrystFEL string

	// Merging, if it has a path, is the MTZ file.
	Merging Merging

	// Settling is nil unless the cell comes from the run's hits.
	Settling *Settling

	// Keeper may be nil. It is closed with the other outputs.
	Keeper *Keeper
}

// OutputsFor returns the outputs' settings that follow from a graph and its input.
func OutputsFor(graph []modules.Module, input *Input) Outputs {
	lines := sinks.LineOptions{Series: true, Channel: true, Shots: true}
	if files := input.Files; files != nil {
		lines.Series, lines.Channel, lines.File = false, files.HasChannels(), len(files.Names()) > 1
	}
	return Outputs{
		Graph: shown(graph), Lines: lines,
		Title: input.Title, Total: input.Total, Arriving: input.Arriving, Files: input.Files, Stream: input.Stream,
	}
}

func (o *Outputs) live() bool   { return o.Stream != nil }
func (o *Outputs) serves() bool { return o.Serving.Address != "" }

// Interrupted reports whether the run has been.
func (o *Outputs) Interrupted() bool { return o.Context != nil && o.Context.Err() != nil }

// Describes reports whether any output tells of series, and so wants their ends.
func (o *Outputs) Describes() bool {
	return o.serves() || o.PublishSeries || cmp.Or(o.Report, o.SummaryFile, o.HotFile) != ""
}

// LosesProfile reports whether the graph makes a profile that no output has room for.
func (o *Outputs) LosesProfile() bool {
	_, profile := find[detector.Profile](o.Graph)
	return profile && o.Format == sinks.Table && cmp.Or(o.Results.Path, o.Report, o.Serving.Address, o.Publish) == ""
}

// An output is one place where records go.
type output interface {
	add(*Record) error
	Close() error
}

// A listener is an output that is also told of events.
type listener interface {
	tell(event string, value any) error
}

// A plain output needs only the result.
type plain struct{ sinks.Sink }

func (p plain) add(r *Record) error { return p.Add(r.Result) }

// A consumer has the outputs of one run.
type consumer struct {
	*seriesList

	// files has any keeper first. accounts say how the run ended, and so are closed after them.
	files, accounts []output

	frames *viewer.Store // these two may be nil
	served *served

	done atomic.Int64 // frames
}

// Consume sends every record to the outputs. However the records end, it finishes every file and
// prints the summary. If they fail before the first, earlier results and reports stay as they were.
func Consume(records iter.Seq2[*Record, error], o Outputs) error {
	c := &consumer{seriesList: newSeriesList(&o, newTally(&o))}
	if c.tally.keeper = o.Keeper; o.live() {
		c.tally.skipped = o.Stream.Skipped
	}
	_, absent := os.Stat(o.Results.Path)
	err := c.open()
	if c.frames != nil {
		defer c.frames.Close()
	}
	if err != nil {
		return errors.Join(err, discardAll(c.files), discardAll(c.accounts))
	}
	stopProgress := o.Console.showProgress(&c.done, o.Total)
	c.tally.begin()
	err = c.distribute(records)
	cutOff, finish := err != nil || o.live() && (o.Interrupted() || o.Keeper.failure() != nil), closeAll
	// Ctrl-C before the first frame leaves a file of no frames, but not in place of results.
	refused := err != nil && c.done.Load() == 0 && (absent == nil || !errors.Is(err, context.Canceled))
	if refused {
		finish = discardAll
	}
	err = cmp.Or(err, c.end(cutOff))
	c.startFinishing()
	closeErr := finish(c.files)
	err = cmp.Or(err, o.Keeper.failure())
	c.stop(cmp.Or(closeErr, err), cutOff)
	closeErr = errors.Join(closeErr, finish(c.accounts))
	stopProgress()
	c.printSummary(closeErr == nil)
	if errors.Is(closeErr, err) { // a sink gives its failure again when it closes
		err = nil
	}
	if err = errors.Join(err, closeErr, c.served.shutDown(&o, !refused)); err == nil && c.tally.statuses[sinks.OK] < c.tally.frames() {
		return ErrIncomplete
	}
	return err
}

func (c *consumer) printSummary(closed bool) {
	if c.done.Load() == 0 && !c.live() {
		return
	}
	facts, warnings := c.facts()
	for _, file := range []report.Fact{
		{Name: "results", Value: c.Results.Path}, {Name: "stream", Value: c.CrystFEL}, {Name: "report", Value: c.Report}, {Name: "summary", Value: c.SummaryFile},
	} {
		if file.Value != "" && c.done.Load() > 0 && closed {
			facts = append(facts, file)
		}
	}
	c.Console.print(summaryText(facts, warnings))
}

func (c *consumer) open() error {
	if err := c.openFiles(); err != nil {
		return err
	}
	if cmp.Or(c.SummaryFile, c.HotFile) != "" {
		files, err := newSummaryFiles(c.seriesList)
		if err != nil {
			return err
		}
		c.accounts = append(c.accounts, files)
	}
	page, err := c.openPage()
	if err != nil {
		return err
	}
	listeners := slices.Concat(c.accounts, c.files)
	c.tell = func(event string, value any) (err error) {
		for _, output := range listeners {
			if l, ok := output.(listener); ok {
				err = cmp.Or(err, c.Keeper.spare(l.tell(event, value)))
			}
		}
		return err
	}
	if c.served == nil {
		return nil
	}
	return c.served.start(c.seriesList, page)
}

func (c *consumer) openFiles() error {
	o, lines := c.Outputs, &allOf{}
	c.files = []output{plain{lines}}
	if o.Lines.Kept = o.Keeper != nil; o.Lines.Kept {
		lines, c.files[0] = o.Keeper.lines, o.Keeper
	}
	stdout, err := o.newLines(o.Console.results(), o.Format, o.Lines)
	if err != nil {
		return err
	}
	*lines, c.files = allOf{stdout}, append(c.files, &c.named)
	if o.RefinedGeometry != "" {
		if err := checkWritable(o.RefinedGeometry); err != nil {
			return err
		}
		c.files = append(c.files, &geometryFile{path: o.RefinedGeometry, tally: c.tally, notify: o.Console.Notify})
	}
	if o.Results.Path != "" {
		file, err := newResultsFile(o.Results.Path, o)
		if err != nil {
			return err
		}
		c.files = append(c.files, file)
	}
	if o.CrystFEL != "" {
		file, err := newCrystFELFile(o.CrystFEL, o)
		if err != nil {
			return err
		}
		c.files = append(c.files, file)
	}
	// Outputs close in order. Merging takes long, so the files that it could be done again from come first.
	if o.Merging.Path != "" {
		if c.tally.merge, err = newMergeOutput(o.Merging, o); err != nil {
			return err
		}
		c.files = append(c.files, c.tally.merge)
	}
	if o.Publish != "" {
		publisher, err := newPublisher(o)
		if err != nil {
			return err
		}
		if *lines = append(allOf{publisher}, *lines...); o.PublishSeries {
			c.files = append(c.files, publishedSeries{publisher})
		}
	}
	return nil
}

// openPage returns nil if there is none.
func (c *consumer) openPage() (*report.Report, error) {
	if c.Report == "" && !c.serves() {
		return nil, nil
	}
	options := viewer.Options{System: c.System, Files: c.Files, Budget: cmp.Or(c.Serving.Memory, viewer.DefaultBudget), Locate: c.locate}
	if c.live() {
		options.Retain = c.Stream.Retain
	}
	c.frames = viewer.NewStore(options)
	reporter, err := newReporter(c.seriesList, c.frames)
	if err != nil {
		return nil, err
	}
	if c.accounts = append(c.accounts, reporter); c.serves() {
		if c.served, err = newServed(c.seriesList, c.frames); err != nil {
			return nil, err
		}
		c.accounts = append(c.accounts, c.served)
	}
	return reporter.report, nil
}

func (c *consumer) distribute(records iter.Seq2[*Record, error]) error {
	all, forEnds := slices.Concat(c.files, c.accounts), []output{}
	if slices.ContainsFunc(c.Graph, measuresSeries) {
		forEnds = all
	} else if c.Keeper != nil {
		forEnds = all[:1]
	}
	for record, err := range records {
		if err != nil {
			return err
		}
		if c.done.Load() == 0 && failsAll(record) {
			return fmt.Errorf("%s: %s", cmp.Or(record.Origin.File, "the input"), record.Cause)
		}
		outputs, now := all, time.Now()
		if record.EndsSeries {
			outputs = forEnds
		}
		if err := c.add(record, now); err != nil {
			return err
		}
		for i, output := range outputs {
			if err = output.add(record); i > 0 { // any keeper is the first
				err = c.Keeper.spare(err)
			}
			if err != nil {
				return err
			}
		}
		if c.tally.add(record, now); !record.EndsSeries {
			c.done.Add(int64(record.frames()))
		}
		if err := c.finish(record); err != nil {
			return err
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
