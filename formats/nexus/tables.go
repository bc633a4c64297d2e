package nexus

import (
	"fmt"

	"github.com/pixelbaton/baton/internal/h5file"
)

// Tables lay out a run and its frames' results in a file. Users do not need them: they are for the other
// files of Baton that hold results, such as a master of kept frames.
type Tables struct {
	contents
	bitshuffle bool

	// pending takes the rows, while the other batch may be written. added counts them all.
	pending, other *batch
	added          int

	outline *Outline
	version int // of the settings
}

// NewTables makes /entry in an empty file. It makes no group of the class NXdata, which is left to the caller.
func NewTables(file *h5file.Writer, options Options) *Tables {
	return newTables(file, options, "NXcollection")
}

func newTables(f *h5file.Writer, options Options, plotClass string) *Tables {
	f.Attribute("/", "NX_class", "NXroot")
	f.Attribute("/", "creator", "baton")
	f.Attribute("/", "default", "entry")
	f.Group("/entry", "NXentry")
	f.Value("/entry/title", options.Title)
	f.Group("/entry/process", "NXprocess")
	f.Value("/entry/process/program", "baton")
	f.Value("/entry/process/version", options.Version)
	f.Value("/entry/process/command", options.Command)
	t := &Tables{
		contents:   contents{file: f, tables: map[string]*table{}, groups: map[string]bool{}, noStats: options.NoStats, plotClass: plotClass},
		bitshuffle: options.Bitshuffle, outline: NewOutline(), pending: &batch{}, other: &batch{},
	}
	t.writeSettings("/entry/process/settings", options.Settings)
	t.begin()
	return t
}

// Add takes a frame without its pixels, as [Writer.Add] does. One that is refused leaves no row.
func (t *Tables) Add(frame Frame) error { return t.add(frame, nil) }

func (t *Tables) add(frame Frame, image []byte) error {
	if image != nil && !t.fitsImages(&frame) {
		return fmt.Errorf("frame %d has another shape or type than the images before it", frame.Number)
	}
	if err := frame.Profile.check(); err != nil {
		return fmt.Errorf("frame %d: %w", frame.Number, err)
	}
	r := newRow(frame, image, t.version)
	if err := t.outline.axes.admit(&r); err != nil {
		return fmt.Errorf("frame %d: %w", frame.Number, err)
	}
	bytes, err := t.outline.results.add(frame.Results)
	if err != nil {
		return fmt.Errorf("frame %d: %w", frame.Number, err)
	}
	t.pending.add(r)
	t.pending.bytes += bytes
	t.added++
	return nil
}

func (t *Tables) addSeries(results Results) error {
	bytes, err := t.outline.series.add(results)
	t.pending.bytes += bytes
	return err
}

func (t *Tables) isEmpty() bool { return t.added+t.outline.series.rows == 0 }

// Write gives the file the rows that have been added.
func (t *Tables) Write() {
	t.detach()()
	t.pending, t.other = t.other, t.pending // the memory of one batch is enough
}

// detach returns Write for the rows so far. More may be added while that runs, but nothing else may be done.
func (t *Tables) detach() (write func()) {
	rows, results, series := t.pending, t.outline.results.detach(), t.outline.series.detach()
	t.pending, t.other = t.other, rows
	return func() {
		rows.filling.Wait()
		t.write(rows, t.bitshuffle)
		results.write(&t.contents)
		series.write(&t.contents)
		t.file.Wait()
		rows.reset()
	}
}
