// Package nexus writes the results of a run as a NeXus file, with peak lists in the CXI layout that
// CrystFEL reads. docs/results.md lists the contents.
//
// Most programs do not need it: package sinks writes such a file from a pipeline's results.
package nexus

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

// The root has an attribute with the version of the layout.
const versionAttribute, formatVersion = "baton_format", 1

// Results reach the disk within flushAfter, or once they are so many frames or about so many bytes.
const (
	flushAfter  = time.Second
	flushFrames = 1024
	flushBytes  = 8 << 20
)

// Options describe a run.
type Options struct {
	// Inputs are the files that the run reads, none of which may be the output.
	Inputs []string

	// Title names the run, Command is its command line, Version the program's, and Settings the
	// pipeline with every setting, as TOML.
	Title, Command, Version, Settings string

	// Bitshuffle compresses images with bitshuffle and LZ4 instead of gzip. That is faster, and
	// readers need the plug-in.
	Bitshuffle bool

	// NoStats leaves out the data sets of [Stats], for a run that has none.
	NoStats bool
}

// A Writer adds frames to a file that is whole at every instant, so that a run that is killed
// leaves all but its last second.
type Writer struct {
	path    string
	options Options

	mutex sync.Mutex
	timer *time.Timer

	// claimed is what lies at the path until the file replaces it. made says that there was nothing.
	claimed *os.File
	made    bool

	// freeing closes it then, which takes a second if it had some gigabytes.
	freeing sync.WaitGroup

	file   *h5file.Writer
	tables *Tables

	// flushed is nil unless a flush is in the background, which has the file to itself until it gives its outcome here.
	flushed chan error

	began         time.Time
	closed        bool
	err, closeErr error
}

// Create starts a file. It replaces only an empty file or earlier results, and those only at the first
// Add, Flush or Close. It refuses an input, and a file that another Writer has, in any process.
func Create(path string, options Options) (*Writer, error) {
	claimed, made, err := claim(path, options.Inputs)
	if err != nil {
		return nil, err
	}
	w := &Writer{path: path, options: options, claimed: claimed, made: made, began: time.Now()}
	if made {
		w.start()
	} else {
		w.fail(outfile.CheckFolder(path))
	}
	if w.err != nil {
		return nil, w.Discard()
	}
	return w, nil
}

// start puts the file in its place, unless it is there. Renaming, unlike truncating, spares a reader
// that has the earlier results open.
func (w *Writer) start() {
	if w.err != nil || w.claimed == nil {
		return
	}
	draft, err := outfile.NewDraft(w.path)
	if w.fail(err); err != nil {
		return
	}
	w.file = h5file.New(draft)
	w.begin()
	if err = w.file.Flush(); err == nil {
		err = os.Rename(draft.Name(), w.path)
	}
	if err != nil {
		_ = w.file.Abandon() // which has no other failure
		w.fail(errors.Join(err, os.Remove(draft.Name())))
		return
	}
	replaced := w.claimed
	w.claimed = nil
	w.freeing.Go(func() { _ = replaced.Close() }) // it was not written
}

func (w *Writer) begin() {
	f := w.file
	w.tables = newTables(f, w.options, "NXdata")
	f.Attribute("/", versionAttribute, int32(formatVersion))
	f.Attribute("/entry", "default", "frames")
	f.Value("/entry/start_time", w.began.Format(time.RFC3339))
}

// Add appends a frame, and keeps none of its memory but for [Spots.Lasting]. After an error the file still holds
// the frames up to the last flush, and takes no more.
func (w *Writer) Add(frame Frame) error {
	var image []byte
	if pixels := frame.words(); pixels != nil {
		if len(pixels) != frame.Origin.Width*frame.Origin.Height || len(pixels) == 0 {
			return fmt.Errorf("frame %d has %d pixels, not %d × %d", frame.Number, len(pixels), frame.Origin.Width, frame.Origin.Height)
		}
		if w.options.Bitshuffle {
			image = bitshuffle.Encode(kernels.AsBytes(pixels), 4, bitshuffle.LZ4, 0)
		} else {
			image = h5file.Deflate(pixels)
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.start(); w.err != nil {
		return w.err
	}
	return w.added(w.tables.add(frame, image))
}

// AddSeries appends a row to the table of series, and keeps none of its memory.
func (w *Writer) AddSeries(results Results) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.start(); w.err != nil {
		return w.err
	}
	return w.added(w.tables.addSeries(results))
}

// Reconfigure marks the frames that are added from now on with a version of the settings, and records
// those, as TOML. Version 0 is that of [Options].
func (w *Writer) Reconfigure(version int, settings string) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.start()
	if w.await(); w.err == nil {
		w.tables.Reconfigure(version, settings)
	}
	return w.err
}

// added sees to it that a row reaches the disk in time. One that was refused ends the file before it.
func (w *Writer) added(refusal error) error {
	if len(w.flushed) > 0 {
		w.await()
	}
	switch {
	case refusal != nil:
		w.flush()
		w.fail(refusal)
	case w.isDue():
		w.startFlush()
	case w.timer == nil:
		w.timer = time.AfterFunc(flushAfter, func() {
			w.mutex.Lock()
			defer w.mutex.Unlock()
			w.startFlush()
		})
	}
	return w.err
}

// isDue waits a little for the last flush to end, and for the matrices' chunks to fill, since open ones are written twice.
func (w *Writer) isDue() bool {
	b := w.tables.pending
	full := func(times int) bool { return len(b.rows) >= times*flushFrames || b.bytes >= times*flushBytes }
	return full(3) || w.tables.added%matrixRows == 0 && (full(2) || full(1) && w.flushed == nil)
}

// Flush puts every frame so far on the disk.
func (w *Writer) Flush() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.start()
	w.flush()
	return w.err
}

func (w *Writer) flush() {
	w.startFlush()
	w.await()
}

// startFlush waits only for the flush before it. A later call returns its error.
func (w *Writer) startFlush() {
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	if w.await(); w.err != nil {
		return
	}
	write, flushed := w.tables.detach(), make(chan error, 1)
	w.flushed = flushed
	go func() {
		write()
		flushed <- w.file.Flush()
	}()
}

func (w *Writer) await() {
	if w.flushed != nil {
		w.fail(<-w.flushed)
		w.flushed = nil
	}
}

func (w *Writer) fail(err error) {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("cannot write %s: %w", w.path, err)
	}
}

// Close finishes the file, and returns the first error since Create. It may be called again.
func (w *Writer) Close() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.closed {
		return w.closeErr
	}
	w.start()
	return w.close()
}

// Discard is Close for a run that was refused. If no frame was added, it leaves the path as Create found it.
func (w *Writer) Discard() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.closed {
		return w.closeErr
	}
	if w.made && (w.tables == nil || w.tables.isEmpty()) {
		w.fail(os.Remove(w.path))
	}
	return w.close()
}

func (w *Writer) close() error {
	if w.claimed != nil {
		w.fail(w.claimed.Close())
	} else {
		w.finish()
	}
	w.freeing.Wait()
	w.closed, w.closeErr = true, w.err
	w.fail(os.ErrClosed)
	return w.closeErr
}

func (w *Writer) finish() {
	if w.flush(); w.err == nil {
		w.file.Value("/entry/end_time", time.Now().Format(time.RFC3339))
	}
	w.fail(w.file.Close())
}
