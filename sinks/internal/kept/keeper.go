// Package kept writes frames as NXmx masters and their data files. docs/keeping.md describes them.
//
// The caller's goroutine writes each chunk. Another commits what has gathered: it waits for the disk,
// shows the frames to readers, and only then says that they are kept.
package kept

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
)

// Options describe a run.
type Options struct {
	nexus.Options

	// EachSeries gives each series a master, and Replace lets that take the place of earlier files.
	EachSeries, Replace bool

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
	names   *names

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
	stem   string
	parts  int
	master *master
	data   *dataFiles
}

// New refuses a path that cannot be written. It makes no file until the first frame.
func New(path string, options Options) (*Keeper, error) {
	if options.Notify == nil {
		options.Notify = func(string) {}
	}
	names, err := newNames(path, &options)
	if err != nil {
		return nil, err
	}
	k := &Keeper{options: options, names: names, lanes: map[laneKey]*lane{}}
	k.synced = options.EachSeries
	k.start(&k.mutex, options.Abort)
	return k, nil
}

// Add writes a frame that is kept, and says in its Stored where. It keeps none of its memory.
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
	switch m := l.master; {
	case m == nil:
		return nil
	case hasRow:
		k.changed(m, 0)
		m.tables.Reconfigure(k.version, k.setting)
		return m.add(f)
	case f.Status != "ok":
		k.changed(m, 0)
		return m.miss(f)
	case m.rows == 0:
		m.format = f.Format // for a master that never gets a frame
	}
	return nil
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
		k.lanes[key] = &lane{stem: k.names.stemOf(key)}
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
		if !hasRow || m.rows == 0 || m.format.admits(f.Format) {
			return nil
		}
		if k.endLane(l); l.parts == 1 {
			k.options.Notify(fmt.Sprintf("frame %d differs from those in %s in its shape, type, mask, limits or geometry, so each such change starts another master",
				f.Number, m.path))
		}
	}
	file, stem, err := k.names.create(l.stem, &l.parts)
	if err != nil {
		return err
	}
	l.master, l.data = newMaster(file, stem, &k.options), &dataFiles{stem: stem}
	k.masters = append(k.masters, l.master.path)
	k.changed(l.master, 0)
	return l.master.begin()
}

func (k *Keeper) endLane(l *lane) {
	if l.data != nil {
		l.data.end(&k.committer)
	}
	if l.master != nil {
		l.master.end()
		k.changed(l.master, 0)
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

// cannotWrite names a file in an error, once.
func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
