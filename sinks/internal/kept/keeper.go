// Package kept writes frames as NXmx masters and their data files. docs/keeping.md describes them.
//
// The caller's goroutine writes each chunk. Another commits what has gathered: it lists the frames in
// their master, shows them to readers, and only then says that they are kept.
package kept

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
)

// Options describe a run.
type Options struct {
	nexus.Options

	// Live gives each series a master, and waits for the disk itself. Replace lets a master take the place of earlier files.
	Live, Replace bool

	// Sweeps lets frames that follow on in a rotation be read as one. Peaks says that frames have spots.
	Sweeps, Peaks bool

	// Worker, if set, is in the name of each data file, and there is no master.
	Worker string

	// Either may be nil. Abort is told if a commit or a report fails.
	Notify func(notice string)
	Abort  func(error)
}

// A Frame is one of the run, whether or not it is kept.
type Frame struct {
	nexus.Frame
	Format
	*baton.Stored

	// Fill, if set, gives the frame's row its results. It is called later, in order, from another goroutine.
	Fill func(*nexus.Frame) error

	// Sketch, if set, does the same at once, to see whether the master takes the row. It reports whether
	// that then holds for every row of these settings.
	Sketch func(*nexus.Frame) (whole bool)

	// Unsummed marks one of the frames of a sum that failed.
	Unsummed bool

	// A frame that is kept has a Chunk, or a File in which a worker has put it. Failing both it is
	// listed as missing, with any Remains.
	Chunk   []byte
	Damaged bool
	Remains *frame.Remains
}

// A Keeper takes frames in order, from one goroutine.
type Keeper struct {
	options Options

	// names are the usual ones, unless the present series has a path of its own.
	names, usual *names

	mutex   sync.Mutex
	lanes   map[laneKey]*lane
	last    *lane
	masters []string
	version int
	setting string

	committer
}

type laneKey struct {
	series, channel string
	unsummed        bool
}

// A lane is the frames that share a master for as long as they are alike.
type lane struct {
	key    laneKey
	names  *names
	stem   string
	parts  int
	split  bool // by a change, of which the user has been told
	master *master
	data   *dataFiles

	// format is that of the master's frames if it has any, and else of the last frame that was sound.
	format  Format
	hasRows bool
	results resultsOutline
	remains remainsKeeper
}

// New refuses a path that cannot be written. It makes no file until the first frame.
func New(path string, options Options) (*Keeper, error) {
	var notifying sync.Mutex // the committer has notices too
	notify := options.Notify
	options.Notify = func(notice string) {
		notifying.Lock()
		defer notifying.Unlock()
		if notify != nil {
			notify(notice)
		}
	}
	names, err := newNames(path, &options)
	if err != nil {
		return nil, err
	}
	k := &Keeper{options: options, names: names, usual: names, lanes: map[laneKey]*lane{}}
	k.synced = options.Live
	k.start(&k.mutex, options.Abort)
	return k, nil
}

// Add writes a frame that is kept, and says in its Stored where. Its chunk is then free.
// A failure closes the keeper.
func (k *Keeper) Add(f *Frame) error {
	k.mutex.Lock()
	if k.awaitRoom(); k.err == nil {
		k.err = k.add(f)
	}
	failed := k.err != nil
	if k.mutex.Unlock(); failed {
		return k.Close() // whose commit may fail too, and so change the cause
	}
	return nil
}

func (k *Keeper) add(f *Frame) error {
	l, hasRow := k.laneOf(f), f.Chunk != nil || f.File != ""
	if err := k.open(l, f, hasRow); err != nil {
		return err
	}
	if f.Chunk != nil {
		if err := l.data.add(f, &k.committer); err != nil {
			return err
		}
	}
	m := l.master
	if m == nil {
		return nil
	}
	if !l.hasRows && (hasRow || f.Status == "ok") {
		l.format, l.hasRows = f.Format, hasRow
	}
	switch {
	case hasRow:
		r := &row{Frame: f.Frame, Format: f.Format, Stored: *f.Stored, fill: f.Fill, ofWorker: f.Chunk == nil, version: k.version, settings: k.setting}
		k.later(m, func() error { return m.add(r) })
	case f.Status != "ok":
		remains, err := l.remains.keep(f)
		if err != nil {
			return err
		}
		lost := f.Frame
		k.later(m, func() error { return m.miss(lost, remains) })
	}
	return nil
}

// later leaves a change of a master to the next commit, since a frame's tables can take as long as its chunk.
func (k *Keeper) later(m *master, change func() error) {
	m.changes = append(m.changes, change)
	k.changed(m, 0)
}

func (k *Keeper) laneOf(f *Frame) *lane {
	key := laneKey{channel: f.Origin.Channel, unsummed: f.Unsummed}
	if f.Series == nil && k.last != nil { // nothing is known of where it was lost
		return k.last
	}
	if k.names.eachSeries {
		key.series = f.Origin.Series
	}
	if k.lanes[key] == nil {
		k.end(func(other laneKey) bool { return other.series != key.series })
		k.lanes[key] = &lane{key: key, names: k.names, stem: k.names.stemOf(key)}
	}
	k.last = k.lanes[key]
	return k.last
}

// open gives a lane files that the frame fits.
func (k *Keeper) open(l *lane, f *Frame, hasRow bool) error {
	if k.options.Worker != "" {
		if l.data == nil {
			l.data = &dataFiles{stem: l.stem, worker: k.options.Worker}
		}
		return nil
	}
	if m := l.master; m != nil {
		change := ""
		if hasRow {
			change = l.changeBy(f, k.version)
		}
		if change == "" {
			return nil
		}
		if k.endLane(l); !l.split {
			l.split = true
			k.options.Notify(fmt.Sprintf("frame %d differs from those in %s in %s, so each such change starts another master", f.Number, m.path, change))
		}
	}
	file, stem, err := k.create(l)
	if err != nil {
		return err
	}
	if l.results = newResultsOutline(); hasRow {
		_ = l.results.admit(f, k.version) // no other master would take it either
	}
	l.master, l.data = newMaster(file, stem, &k.options), &dataFiles{stem: stem}
	k.masters, l.hasRows, l.remains = append(k.masters, l.master.path), false, remainsKeeper{stem: stem}
	k.changed(l.master, 0)
	return l.master.begin()
}

// changeBy says what keeps a frame out of the lane's master, if anything does.
func (l *lane) changeBy(f *Frame, version int) string {
	if l.hasRows && !l.format.admits(f.Format) {
		return "its shape, type, mask, limits or geometry"
	}
	if err := l.results.admit(f, version); err != nil {
		return fmt.Sprintf("its results (%v)", err)
	}
	return ""
}

// create makes a lane's next master. A path of a series' own that fails costs no frame.
func (k *Keeper) create(l *lane) (file *os.File, stem string, err error) {
	if file, stem, err = l.names.create(l.stem, &l.parts); err == nil || l.names == k.usual {
		return file, stem, err
	}
	k.useUsualNames(err)
	l.names, l.stem, l.parts = k.usual, k.usual.stemOf(l.key), 0
	return k.create(l)
}

func (k *Keeper) useUsualNames(cause error) {
	k.names = k.usual
	k.options.Notify(fmt.Sprintf("%v, so the series is kept under its usual name", cause))
}

func (k *Keeper) endLane(l *lane) {
	if l.data != nil {
		l.data.end(&k.committer)
	}
	if m, format := l.master, l.format; m != nil {
		k.later(m, func() error { return m.end(format) })
	}
	l.master, l.data = nil, nil
}

func (k *Keeper) end(which func(laneKey) bool) {
	for key, l := range k.lanes {
		if which(key) {
			k.endLane(l)
			if delete(k.lanes, key); l == k.last {
				k.last = nil
			}
		}
	}
}

// BeginSeries finishes all files, and names the next series' master, unless the path is empty.
func (k *Keeper) BeginSeries(path string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.end(func(laneKey) bool { return true })
	var err error
	if k.names = k.usual; path != "" {
		k.names, err = namesOfSeries(path, &k.options)
	}
	if err != nil {
		k.useUsualNames(err)
	}
}

// EndSeries finishes a channel's files, if each series has its own.
func (k *Keeper) EndSeries(channel string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.end(func(key laneKey) bool { return k.names.eachSeries && key.channel == channel })
}

// Reconfigure marks the frames that are added from now on with a version of the settings.
func (k *Keeper) Reconfigure(version int, settings string) { k.version, k.setting = version, settings }

// Then calls report, in order and from another goroutine, once all that has been added is safe.
// Its error ends the keeping.
func (k *Keeper) Then(report func() error) error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.awaitRoom(); k.err == nil {
		k.reports = append(k.reports, report)
		k.wake()
	}
	return k.err
}

// Masters lists those that have been made.
func (k *Keeper) Masters() []string {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.masters[:len(k.masters):len(k.masters)]
}

// Close finishes the files, and returns the first failure.
func (k *Keeper) Close() error {
	k.mutex.Lock()
	k.end(func(laneKey) bool { return true })
	k.mutex.Unlock()
	return k.stop()
}

var errCannotWrite = errors.New("cannot write")

// cannotWrite names a file in an error, once.
func cannotWrite(path string, err error) error {
	if err == nil || errors.Is(err, errCannotWrite) {
		return err
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%w %s: %w", errCannotWrite, path, err)
}
