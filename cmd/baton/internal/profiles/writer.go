package profiles

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/modules/detector"
)

// A Frame is one that has a profile, or a sum of so many Frames from Number on.
type Frame struct {
	Number, Frames int
	Series         Series
	Channel, File  string
	LastFile       string // of a sum, if that is another
	Treatment      *Treatment
	Profile        detector.RadialProfile
}

// A Series has a Count from 1, and the Name that a template gives it.
type Series struct {
	Count int
	Name  string

	// Live says that it is a stream's, whose frames count from 0 again.
	Live bool
}

// A Writer makes the files of some names. A failure to write one costs no other.
type Writer struct {
	outputs []*output
	paths   paths
	notify  func(string)

	// firstChannel is the one whose files need no suffix. It is nil before the first frame.
	firstChannel *string

	// told has the kinds of notice that have been given.
	told map[string]bool

	// writes are the files on their way, beside the frames.
	writes  errgroup.Group
	failure atomic.Pointer[error]
}

// An output is one name, with a mean for each channel that is open.
type output struct {
	name  Name
	means []*mean

	// These sum up what has been written. latest says what the last file holds.
	files               int
	first, last, latest string
}

// NewWriter makes the names' folders, and refuses what could not be written. The spared files are never replaced.
func NewWriter(names []Name, spared []string, notify func(string)) (*Writer, error) {
	const atOnce = 4
	w := &Writer{paths: paths{spared: outfile.NewInputs(spared), uses: map[uint64]int32{}}, notify: notify, told: map[string]bool{}}
	w.writes.SetLimit(atOnce)
	for _, name := range names {
		if err := w.paths.prepare(name); err != nil {
			return nil, err
		}
		w.outputs = append(w.outputs, &output{name: name})
	}
	return w, nil
}

func (w *Writer) fail(err error) {
	if err != nil {
		w.failure.CompareAndSwap(nil, &err)
	}
}

func (w *Writer) err() error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// tellOnce gives the first notice of each kind.
func (w *Writer) tellOnce(kind, format string, args ...any) {
	if !w.told[kind] {
		w.told[kind] = true
		w.notify(fmt.Sprintf(format, args...))
	}
}

// Add takes a frame, and keeps none of its figures' memory. It returns any failure so far.
func (w *Writer) Add(f Frame) error {
	if w.firstChannel == nil {
		w.firstChannel = &f.Channel
	}
	for _, o := range w.outputs {
		w.fail(w.add(o, f))
	}
	return w.err()
}

func (w *Writer) add(o *output, f Frame) error {
	if !o.name.has(sectorField) {
		f.Profile.Cake = nil // which would take far longer to add up than the bins
	}
	if len(o.means) > 0 && (o.means[0].first.Series != f.Series || o.name.has(fileField) && o.means[0].first.File != f.File) {
		w.finish(o, false)
	}
	i := slices.IndexFunc(o.means, func(m *mean) bool { return m.first.Channel == f.Channel })
	if i < 0 || !o.means[i].takes(&f) {
		next := &mean{first: f, part: 1}
		if i >= 0 {
			next.part = o.means[i].part + 1
			w.write(o, o.means[i], false)
			o.means = slices.Delete(o.means, i, i+1)
		}
		if err := w.open(o, next); err != nil {
			return err
		}
		i, o.means = len(o.means), append(o.means, next)
	}
	if err := o.means[i].add(&f); err != nil || !o.name.PerFrame() {
		return err
	}
	w.finish(o, false)
	return nil
}

// open gives a mean its paths. Those of other channels, series and parts get a suffix, unless the name has a field for them.
func (w *Writer) open(o *output, m *mean) error {
	f, suffix := &m.first, ""
	if f.Channel != *w.firstChannel && !o.name.has(channelField) {
		suffix = "_" + element(f.Channel)
	}
	if f.Series.Count > 1 && !o.name.has(seriesField) && (f.Series.Live || !o.name.PerFrame() && !o.name.has(fileField)) {
		suffix += fmt.Sprintf("_%d", f.Series.Count)
		w.tellOnce("series", "each series has its own profiles, so the second's go to %s, and so on: {series} in the name places their number",
			withSuffix(o.name.text, suffix))
	}
	if m.part > 1 {
		suffix += fmt.Sprintf("_part%d", m.part)
		w.tellOnce("part", "the mean goes on in %s from frame %d, since the profile's bins or settings have changed", withSuffix(o.name.text, suffix), f.Number)
	}
	for sector := range max(f.Profile.Sectors(), 1) {
		wanted := withSuffix(o.name.expand(f, sector), suffix)
		path, err := w.paths.take(wanted, o.name)
		if err != nil {
			return err
		} else if path != wanted {
			w.tellOnce("taken", "the name %s is taken, so the profile of frame %d of %s is called %s, and any other such gets a number too", wanted, f.Number, f.File, path)
		}
		m.paths = append(m.paths, path)
	}
	return m.start(o.name)
}

func (w *Writer) finish(o *output, partial bool) {
	for _, m := range o.means {
		w.write(o, m, partial)
	}
	o.means = nil
}

func (w *Writer) write(o *output, m *mean, partial bool) {
	for write := range m.files(o.name, partial) {
		w.writes.Go(func() error {
			w.fail(write())
			return nil
		})
	}
	o.files, o.first, o.last = o.files+len(m.paths), cmp.Or(o.first, m.paths[0]), m.paths[len(m.paths)-1]
	if o.latest = "the mean of " + spell.Count(m.frames.count, "frame"); partial {
		o.latest += ", which is partial"
	}
	if o.files == 1 && !o.name.has(sectorField) { // only a lone file is described
		if unknown := m.unknownBins(); unknown > 0 {
			o.latest += fmt.Sprintf(", with nan in %s of %s", spell.Number(unknown), spell.Count(len(m.axis), "bin"))
		}
	}
}

// End writes the means that are open, and waits for every file. partial says that more frames were to come.
func (w *Writer) End(partial bool) error {
	for _, o := range w.outputs {
		w.finish(o, partial)
	}
	return cmp.Or(w.writes.Wait(), w.err())
}

// Written says in a line for each name what it has come to.
func (w *Writer) Written() (lines []string) {
	for _, o := range w.outputs {
		switch o.files {
		case 0:
			lines = append(lines, fmt.Sprintf("%s is not written, since no frame had a profile", o.name))
		case 1:
			lines = append(lines, o.first+", "+o.latest)
		default:
			lines = append(lines, fmt.Sprintf("%s, from %s to %s", spell.Count(o.files, "file"), o.first, o.last))
		}
	}
	return lines
}
