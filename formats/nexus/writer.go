// Package nexus writes the results of a run as a NeXus file, with peak lists in the CXI layout that
// CrystFEL reads. It needs libhdf5 at run time. docs/results.md lists the contents.
//
// Most programs do not need it: package sinks writes such a file from a pipeline's results.
package nexus

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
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

// A Writer adds frames to a file, which is whole after each flush, so that a run that is killed
// leaves all but its last second.
type Writer struct {
	path    string
	options Options

	mutex sync.Mutex
	timer *time.Timer

	// claimed is what lies at the path until the file replaces it. made says that there was nothing.
	claimed *os.File
	made    bool

	file  *hdf5.Writer
	space *os.File // the same file, to lock and to reserve room in

	began         time.Time
	closed        bool
	err, closeErr error

	pending      []row
	pendingBytes int
	contents

	// results and series hold what is described by the caller.
	results, series *sheet

	version int // of the settings
	axes    axes
}

// Create starts a file. It replaces only an empty file or earlier results, and those only at the first
// Add, Flush or Close. It refuses an input, and a file that another Writer has, in any process.
func Create(path string, options Options) (*Writer, error) {
	if _, err := hdf5.Version(); err != nil {
		return nil, err
	}
	claimed, made, err := claim(path, options.Inputs)
	if err != nil {
		return nil, err
	}
	w := &Writer{
		path: path, options: options, claimed: claimed, made: made, began: time.Now(),
		results: newSheet("/entry/results"), series: newSheet("/entry/series"),
	}
	if made {
		w.start()
	} else if w.fail(w.draft()); w.err == nil { // a folder that cannot be written is better found now
		w.fail(w.dropDraft())
	}
	if w.err != nil {
		return nil, w.Discard()
	}
	return w, nil
}

// draft makes the file under another name, with room for its beginning.
func (w *Writer) draft() (err error) {
	if w.space, err = newDraft(w.path); err != nil {
		return err
	}
	if err := w.reserve(0); err != nil {
		return errors.Join(err, w.dropDraft())
	}
	return nil
}

func (w *Writer) dropDraft() error {
	draft := w.space
	w.space, w.file = nil, nil
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// start puts the file in its place, unless it is there. Renaming, unlike truncating, spares a reader
// that has the earlier results open.
func (w *Writer) start() {
	if w.err != nil || w.claimed == nil {
		return
	}
	if w.fail(w.draft()); w.err != nil {
		return
	}
	var err error
	if w.file, err = hdf5.Create(w.space.Name()); err == nil {
		w.begin()
		err = w.file.Flush()
	}
	if err == nil {
		err = os.Rename(w.space.Name(), w.path)
	}
	if err != nil {
		w.fail(errors.Join(err, w.dropDraft()))
		return
	}
	w.fail(w.claimed.Close())
	w.claimed = nil
}

func (w *Writer) begin() {
	f := w.file
	f.Attribute("/", "NX_class", "NXroot")
	f.Attribute("/", "creator", "baton")
	f.Attribute("/", versionAttribute, int32(formatVersion))
	f.Attribute("/", "default", "entry")
	f.Group("/entry", "NXentry")
	f.Attribute("/entry", "default", "frames")
	f.Value("/entry/title", w.options.Title)
	f.Value("/entry/start_time", w.began.Format(time.RFC3339))
	f.Group("/entry/process", "NXprocess")
	f.Value("/entry/process/program", "baton")
	f.Value("/entry/process/version", w.options.Version)
	f.Value("/entry/process/command", w.options.Command)
	w.contents = contents{file: f, tables: map[string]*table{}, noStats: w.options.NoStats}
	w.writeSettings("/entry/process/settings", w.options.Settings)
	w.contents.begin()
}

// Add appends a frame, and keeps none of its memory. After an error the file still holds the frames
// up to the last flush, and takes no more.
func (w *Writer) Add(frame Frame) error {
	var image []byte
	if frame.Pixels != nil {
		if len(frame.Pixels) != frame.Origin.Width*frame.Origin.Height || len(frame.Pixels) == 0 {
			return fmt.Errorf("frame %d has %d pixels, not %d × %d", frame.Number, len(frame.Pixels), frame.Origin.Width, frame.Origin.Height)
		}
		image = compress(frame.Pixels, w.options.Bitshuffle)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.start(); w.err != nil {
		return w.err
	}
	if image != nil && !w.fitsImages(frame.Origin) {
		return w.refuse(fmt.Errorf("frame %d has another shape than the images before it", frame.Number))
	}
	r := newRow(frame, image, w.version)
	if err := w.axes.admit(&r); err != nil {
		return w.refuse(fmt.Errorf("frame %d: %w", frame.Number, err))
	}
	bytes, err := w.results.add(frame.Results)
	if err != nil {
		return w.refuse(fmt.Errorf("frame %d: %w", frame.Number, err))
	}
	w.pending = append(w.pending, r)
	return w.added(bytes + r.bytes())
}

// AddSeries appends a row to the table of series, and keeps none of its memory.
func (w *Writer) AddSeries(results Results) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.start(); w.err != nil {
		return w.err
	}
	bytes, err := w.series.add(results)
	if err != nil {
		return w.refuse(err)
	}
	return w.added(bytes)
}

// refuse ends the file before what it cannot hold.
func (w *Writer) refuse(err error) error {
	w.flush()
	w.fail(err)
	return w.err
}

// added sees to it that a row reaches the disk in time.
func (w *Writer) added(bytes int) error {
	if w.pendingBytes += bytes; len(w.pending) >= flushFrames || w.pendingBytes >= flushBytes {
		w.flush()
	} else if w.timer == nil {
		w.timer = time.AfterFunc(flushAfter, func() { _ = w.Flush() }) // the next call returns the error
	}
	return w.err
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
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	if w.err != nil || len(w.pending) == 0 && w.series.written == w.series.rows {
		return
	}
	if w.fail(w.reserve(storedBytes(w.pending) + w.results.storedBytes() + w.series.storedBytes())); w.err == nil {
		w.write(w.pending, w.options.Bitshuffle)
		w.results.write(&w.contents)
		w.series.write(&w.contents)
		w.fail(w.file.Flush())
	}
	w.pending, w.pendingBytes = slices.Delete(w.pending, 0, len(w.pending)), 0
}

func (w *Writer) fail(err error) {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("cannot write %s: %w", w.path, err)
	}
}

// reserve claims room past the end of the file, because libhdf5 leaves a broken one if it runs out.
func (w *Writer) reserve(bytes int) error {
	const overhead = 2 << 20 // new chunks of each table, and their indexes
	info, err := w.space.Stat()
	if err != nil {
		return err
	}
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && uint64(info.Size())+uint64(bytes+overhead) > limit.Cur {
		return unix.EFBIG
	}
	err = unix.Fallocate(int(w.space.Fd()), unix.FALLOC_FL_KEEP_SIZE, info.Size(), int64(bytes+overhead))
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return err
	}
	return nil // not every file system can reserve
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
	if w.made && w.frames+len(w.pending)+w.series.rows == 0 {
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
	w.closed, w.closeErr = true, w.err
	w.fail(os.ErrClosed)
	return w.closeErr
}

func (w *Writer) finish() {
	if w.flush(); w.err == nil {
		w.file.Value("/entry/end_time", time.Now().Format(time.RFC3339))
	}
	w.fail(w.file.Close())
	if info, err := w.space.Stat(); err == nil {
		w.fail(w.space.Truncate(info.Size())) // gives back what was reserved
	}
	w.fail(w.space.Close())
}
