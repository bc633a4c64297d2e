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

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/sinks"
)

// ErrIncomplete says that some frames were not OK. Their lines and the summary have told why.
var ErrIncomplete = errors.New("some frames were damaged, missing or failed")

// An output is one place where records go.
type output interface {
	add(*Record) error
	Close() error
}

// A listener is an output that is also told of events.
type listener interface {
	tell(event string, value any)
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
	collectSeldom()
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
	c.end(cutOff)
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
	if err == nil && cutOff && o.Interrupted() { // a stream that was stopped ends as any other
		err = o.Context.Err()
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
		c.add(record, now)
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
		c.finish(record)
	}
	return nil
}

// failsAll reports whether a record shows settings that do not suit the files, such as a mask of another
// shape. A stream's next series may be different, and so may the next file's format or the next shot.
func failsAll(r *Record) bool {
	droppedShot := r.Origin.Setup != nil && r.Origin.Setup.Beam.Nominal != 0 && r.Origin.Geometry.Wavelength == 0
	noBeam := strings.HasPrefix(r.Cause, "the monitor ") && strings.Contains(r.Cause, "must be above 0")
	return r.Status == sinks.Failed && r.Origin.Series == "" && !strings.HasPrefix(r.Cause, "unsupported:") && !droppedShot && !noBeam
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
