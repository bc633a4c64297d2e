// Package nxmx reads detector frames from HDF5 files: NXmx and DECTRIS masters with their data
// files, virtual data sets, and any file with one stack of images. It needs libhdf5 at run time.
// Most users do not need it, as package series opens these files too.
//
// Data that is absent gives frames that wrap messages.ErrMissing, never zeros.
package nxmx

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// maxFrames bounds the frames that a data set holds or plans.
const maxFrames = 100_000_000

// Options say what to read. The zero value reads every frame, as the file describes it.
type Options struct {
	// Mask replaces the file's mask. MaskFrom says where it came from.
	Mask     *frame.Mask
	MaskFrom string

	// Storage is that of a geometry which replaces the file's.
	Storage geometry.Storage

	// Monitors, if set, lists the data sets whose values each frame's [frame.Shot] should have: each a path, or
	// a name that only one has. It is a pointer so that Options can be compared.
	Monitors *[]string

	// Follow is how long to wait for a frame that is not there yet. After a wait in vain, frames
	// are missing at once until one is found again.
	Follow time.Duration

	// Root, if set, is the folder that every file must lie under, once symbolic links and those
	// inside HDF5 files are followed. A master outside it is refused, and a data file outside it
	// gives missing frames; both errors wrap fs.ErrPermission.
	Root string
}

// A Dataset is a formats.Source of the frames of one data set. With several channels, each frame
// comes once for each. Next and Close belong to one goroutine; the other methods to any.
type Dataset struct {
	*description
	first, end int // as asked for

	reader h5data.Reader
	stack  *stack // replaced while following
	closed bool

	// experiment is replaced while following kept frames.
	experiment *experiment

	// readings are the monitors as they were last read.
	readings []monitor

	// The next frame to announce.
	frame, channel int

	// overwritten is set once the master is.
	overwritten   error
	masterChecked time.Time

	// gaveUp is set from a wait in vain until a frame is found.
	gaveUp  bool
	sawSWMR bool

	// current holds each channel's last series, which changes only if masks do, and coverage that of
	// its last frame.
	current  []*frame.Series
	coverage []h5data.Coverage
}

// Open opens a master or data file. With FILE:/path, the frames are at that path inside the file;
// otherwise they are looked for. The context stops the wait for the first frame under Options.Follow.
func Open(ctx context.Context, name string, options Options) (*Dataset, error) {
	d, err := describe(name, options)
	if options.Follow > 0 {
		_, stopped := input.Wait(ctx, options.Follow, func() bool {
			if err == nil && d.hasData() || err != nil && !mayMend(err) {
				return true
			}
			d, err = describe(name, options)
			return err == nil && d.hasData()
		})
		if stopped != nil {
			return nil, stopped
		}
	}
	if err != nil {
		return nil, err
	}
	d.startWatch()
	dataset, err := d.open(0, 0)
	if err == nil {
		dataset.gaveUp = !d.hasData()
	}
	return dataset, err
}

func (d *description) open(first, end int) (*Dataset, error) {
	if first < 0 || end < 0 || end != 0 && end <= first {
		return nil, fmt.Errorf("%s: the range of frames %d:%d is empty", d.path, first, end)
	}
	if d.options.Follow == 0 && first >= max(d.initial.frames(), 1) {
		return nil, fmt.Errorf("%s has %d frames, counted from 0, so none from %d on", d.path, d.initial.frames(), first)
	}
	return &Dataset{
		description: d, first: first, end: end, frame: first, stack: d.initial, experiment: &d.experiment, readings: d.monitors,
		reader: h5data.Reader{Root: d.options.Root, Watch: d.watch}, current: d.Channels(), coverage: make([]h5data.Coverage, len(d.channels)),
	}, nil
}

// Range returns another source, of the frames from first up to end of the whole data set, or to the
// last if end is 0. It reads no file, and is used and closed on its own, even after d is closed.
func (d *Dataset) Range(first, end int) (*Dataset, error) {
	return d.open(first, end)
}

func (d *Dataset) rangeEnd(s *stack) int {
	if d.end == 0 {
		return s.frames()
	}
	return min(d.end, s.frames())
}

// Total returns the number of frames in the whole data set, missing ones included, as known at Open.
func (d *description) Total() int {
	return d.initial.frames()
}

// Channels returns a series for each channel. Most data sets have one.
func (d *description) Channels() []*frame.Series {
	all := make([]*frame.Series, len(d.channels))
	for i, c := range d.channels {
		all[i] = c.series
	}
	return all
}

// Warnings says what Open could not use, such as a length in unknown units.
func (d *description) Warnings() []string {
	return slices.Clone(d.warnings)
}

// Files lists the files that the data set is known to refer to, present or not.
func (d *description) Files() []string {
	files := slices.Clone(d.files)
	for _, ref := range d.initial.refs() {
		files = append(files, ref.Candidates()...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Close closes each file once the batches that need it are done.
func (d *Dataset) Close() error {
	d.closed = true
	d.reader.Close()
	return nil
}

var errClosed = errors.New("the data set is closed")
