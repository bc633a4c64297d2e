package settings

import (
	"cmp"
	"encoding/json"
	"image"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Remembered is how many of the latest versions can be looked up, unless they take more than rememberedBytes.
const Remembered, rememberedBytes = 4096, 16 << 20

// A Version is a set with its number, which is 0 at the start of a run.
type Version struct {
	Set
	Number int
}

// JSON returns the set's document, with the number.
func (v *Version) JSON() json.RawMessage {
	document := v.Document()
	document["version"] = v.Number
	text, _ := json.Marshal(document) // a document holds nothing that JSON cannot
	return text
}

// Live holds the settings of a run, and changes those of its pipeline. Any goroutine may use it.
type Live struct {
	// runnable returns the part of a graph that can run. No pipeline can take a change in its length.
	runnable func([]modules.Module) []modules.Module
	monitors []string // those that the source reads
	current  atomic.Pointer[Version]
	latest   atomic.Pointer[messages.Image]

	// changing is held for the whole of a change, which may read files. The frames need it only to start a pipeline or to settle a cell.
	changing sync.Mutex
	pipeline *baton.Pipeline

	mutex   sync.Mutex
	inUse   []*Version // those that results may yet have, of which the last is the present one
	past    []past
	bytes   int // of the past
	changed chan struct{}
	told    func(summary.Change)
}

type past struct {
	summary.Change
	document json.RawMessage
	bytes    int
}

// NewLive makes a set version 0.
func NewLive(first Set, runnable func([]modules.Module) []modules.Module) *Live {
	l := &Live{runnable: runnable, monitors: first.monitorNames(), inUse: []*Version{{Set: first}}, changed: make(chan struct{})}
	l.current.Store(l.inUse[0])
	return l
}

// Current returns the version that the next frame will get.
func (l *Live) Current() *Version { return l.current.Load() }

// Watch is [Live.Current], with a channel that is closed when there is a later one.
func (l *Live) Watch() (*Version, <-chan struct{}) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.Current(), l.changed
}

// Tell has each change reported, before any result has it. told must not wait.
func (l *Live) Tell(told func(summary.Change)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.told = told
}

// Saw notes frames that new settings must suit.
func (l *Live) Saw(frames messages.Image) { l.latest.Store(&frames) }

// Start makes the pipeline that changes go to from now on. Its results count their versions from first.
func (l *Live) Start(system *baton.System) (pipeline *baton.Pipeline, first int, err error) {
	l.changing.Lock()
	defer l.changing.Unlock()
	current := l.Current()
	l.pipeline, err = system.Pipeline(l.runnable(current.Graph)...)
	return l.pipeline, current.Number, err
}

// Change makes the next version of what a function gives, or else changes nothing. patch is for the record.
func (l *Live) Change(patch map[string]any, change func(Set) (Set, error)) (*Version, error) {
	l.changing.Lock()
	defer l.changing.Unlock()
	current := l.Current()
	set, err := change(current.Set)
	if err != nil {
		return nil, err
	}
	if err := checkMonitors(current.Set, set, l.monitors, l.latest.Load()); err != nil {
		return nil, err
	}
	next, graph := &Version{set, current.Number + 1}, l.runnable(set.Graph)
	if err := l.suits(graph); err != nil {
		return nil, err
	}
	text, _ := json.Marshal(patch) // it came from JSON
	document := next.JSON()
	records := []past{{summary.Change{Version: next.Number, Time: time.Now().UTC(), Patch: patch}, document, len(text) + len(document)}}
	if current.Number == 0 {
		records = slices.Insert(records, 0, past{document: current.JSON()})
	}
	// The first result may come before Reconfigure returns, and then waits here for its version.
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(graph) != len(l.runnable(current.Graph)) {
		l.pipeline = nil // whoever watches starts another
	} else if l.pipeline != nil {
		if _, err := l.pipeline.Reconfigure(graph...); err != nil {
			return nil, err
		}
	}
	l.add(next, records)
	return next, nil
}

func (l *Live) add(next *Version, records []past) {
	// The frames under way have the oldest versions if their consumer has stalled, and else the newest.
	if l.inUse = append(l.inUse, next); len(l.inUse) > Remembered {
		l.inUse = slices.Delete(l.inUse, Remembered/2, Remembered/2+1)
	}
	l.past, l.bytes = append(l.past, records...), l.bytes+records[len(records)-1].bytes
	for len(l.past) > Remembered || l.bytes > rememberedBytes {
		l.bytes -= l.past[0].bytes
		l.past[0], l.past = past{}, l.past[1:]
	}
	if l.told != nil {
		l.told(records[len(records)-1].Change)
	}
	l.current.Store(next)
	close(l.changed)
	l.changed = make(chan struct{})
}

// suits tries a graph on the latest frames, which a pipeline that has just started knows nothing of.
func (l *Live) suits(graph []modules.Module) error {
	connected, err := modules.NewGraph(1, graph...)
	if latest := l.latest.Load(); err == nil && latest != nil {
		_, _, err = connected.Binder(image.Rectangle{}, nil).Bind(&messages.Batch{Image: *latest}, nil)
	}
	return err
}

// Reached returns the version that a result has, and forgets those before it. It is nil if that is forgotten.
func (l *Live) Reached(number int) *Version {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	at, found := slices.BinarySearchFunc(l.inUse, number, func(v *Version, number int) int { return cmp.Compare(v.Number, number) })
	if !found {
		return nil
	}
	l.inUse = slices.Delete(l.inUse, 0, at)
	return l.inUse[0]
}

// Document returns that of a version, if it is remembered.
func (l *Live) Document(number int) (json.RawMessage, bool) {
	if current := l.Current(); number == current.Number {
		return current.JSON(), true
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.past) == 0 || number < l.past[0].Version || number-l.past[0].Version >= len(l.past) {
		return nil, false
	}
	return l.past[number-l.past[0].Version].document, true
}

// Changes returns at most so many of the latest.
func (l *Live) Changes(last int) []summary.Change {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	changes := []summary.Change{}
	for _, p := range l.past[max(len(l.past)-last, 0):] {
		if p.Version > 0 {
			changes = append(changes, p.Change)
		}
	}
	return changes
}
