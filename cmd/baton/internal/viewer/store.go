package viewer

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// DefaultBudget is how many bytes of a stream's latest frames and hits are held.
const DefaultBudget = 512 << 20

const (
	// listed is how many of the latest frames, and hits, have their numbers given.
	listed = 50

	// Besides the budget, so many of the frames that were followed are held, and of the best of their series.
	followed, bests = 4, 8

	// entryBytes allows for what describes a frame.
	entryBytes = 1 << 10

	// Followers move on after followEvery, which is longer with fewer than ampleCores, or after restShare times as
	// long as a frame took to decode.
	followEvery, ampleCores, restShare = time.Second, 4, 30
)

// Why a frame cannot be shown.
var (
	ErrNoFrame   = errors.New("there is no such frame")
	ErrForgotten = errors.New("the frame is no longer held")
	ErrOutside   = errors.New("that lies outside the frame")
)

// An Analysis is one version of the settings, by which a frame can be computed again.
type Analysis struct {
	Version    int
	Graph      []modules.Module
	Preprocess detector.Preprocess
	Geometry   detector.Geometry
}

// A Place says what a frame is, without its data.
type Place struct {
	Ref
	Channel string

	// Frames is 1, or how many were summed.
	Frames int

	// Status is empty unless the frame was lost.
	Status, Cause string

	// Analysis may be nil for a frame of a stream that is no longer held.
	Analysis *Analysis
}

// An Arrival is a frame that has just been analysed.
type Arrival struct {
	Place
	Result *baton.Result

	// Best says that it is the best of its series so far.
	Hit, Best bool
}

// Options say where a store gets frames from.
type Options struct {
	System *baton.System

	// Files are read again. Without them Retain, if set, gives batches that outlast a stream's own.
	Files  *series.Source
	Retain func(batch *messages.Batch, first, count int) (kept []*messages.Batch, bytes int64)

	// Cakes may take half the Budget. What they leave is half for the latest frames, and half for hits.
	Budget int64

	// Locate completes a reference. Its error wraps [ErrNoFrame] or [ErrForgotten].
	Locate func(Ref) (Place, error)
}

// A Store holds a run's latest frames. Decoding one for a viewer does not hold up [Store.Add].
type Store struct {
	options Options
	decoder decoder

	// cakeBytes counts those of the results and of the decoder.
	cakeBytes atomic.Int64

	mutex        sync.Mutex
	frames, hits latest
	best         []*Held
	followedAt   time.Time
}

// latest is oldest first.
type latest struct {
	held, followed []*Held
	bytes          int64
	mask           *frame.Mask // of the newest
}

// A Held frame can be computed again until its Release.
type Held struct {
	Place
	store   *Store
	batches []*messages.Batch
	bytes   int64
	holders atomic.Int32

	// result spares a second analysis. It keeps its whole batch's values alive, so few frames have one.
	result atomic.Pointer[baton.Result]
}

// NewStore returns an empty one.
func NewStore(options Options) *Store {
	return &Store{options: options, decoder: decoder{working: make(chan struct{}, 1)}}
}

// Hold keeps a frame whatever the budget. Call it before the next result.
func (s *Store) Hold(a Arrival) *Held {
	h := &Held{Place: a.Place, store: s}
	if h.holders.Store(1); s.options.Files == nil && a.Status == "" {
		h.batches, h.bytes = s.retain(a.Result, a.Frames)
	}
	h.bytes += entryBytes
	return h
}

func (s *Store) retain(result *baton.Result, frames int) (kept []*messages.Batch, bytes int64) {
	if s.options.Retain != nil {
		if kept, bytes = s.options.Retain(result.Batch, result.Index, frames); kept != nil {
			return kept, bytes
		}
	}
	if kept = result.Batch.Parts; kept == nil {
		kept = []*messages.Batch{result.Batch}
	}
	// A batch with no Done owns its memory, as one does that has waited for a cell.
	if slices.ContainsFunc(kept, func(b *messages.Batch) bool { return b.Done != nil }) {
		return nil, 0
	}
	return slices.Clone(kept), result.Batch.Image.Packed
}

func (h *Held) share() *Held {
	h.holders.Add(1)
	return h
}

// Release gives the frame's memory back.
func (h *Held) Release() {
	if h.holders.Add(-1) > 0 {
		return
	}
	for _, batch := range h.batches {
		if batch.Done != nil {
			batch.Done()
		}
	}
}

// Add takes the next frame, before the next result.
func (s *Store) Add(a Arrival) {
	h := s.Hold(a)
	defer h.Release()
	if cakes := cakeBytesOf(a.Result); a.Status == "" && (cakes == 0 || s.cakeBytes.Load()+cakes <= s.options.Budget/2) {
		h.result.Store(a.Result.Detach())
		s.cakeBytes.Add(cakes)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// Each series has a mask of its own, which its frames keep alive.
	if meta, ok := a.Result.Input.Meta.(*frame.Meta); ok && h.batches != nil && meta.Series.Mask != nil {
		mask := meta.Series.Mask
		if mask != s.frames.mask || a.Hit && mask != s.hits.mask {
			h.bytes += int64(len(mask.Table().Bytes()))
		}
		if s.frames.mask = mask; a.Hit {
			s.hits.mask = mask
		}
	}
	if s.add(&s.frames, h); a.Hit {
		s.add(&s.hits, h)
	}
	if a.Best {
		if at := slices.IndexFunc(s.best, func(b *Held) bool { return b.Series == h.Series }); at >= 0 {
			s.best[at].Release()
			s.best = slices.Delete(s.best, at, at+1)
		}
		s.best = push(s.best, h, bests)
	}
}

func (s *Store) add(l *latest, h *Held) {
	before := l.newest()
	l.held, l.bytes = append(l.held, h.share()), l.bytes+h.bytes
	s.lighten(before)
	for len(l.held) > 1 && (l.bytes > max(s.options.Budget-s.cakeBytes.Load(), s.options.Budget/2)/2 || s.options.Files != nil && len(l.held) > listed) {
		l.bytes -= l.held[0].bytes
		l.held[0].Release()
		l.held[0], l.held = nil, l.held[1:]
	}
}

func (l *latest) newest() *Held {
	if len(l.held) == 0 {
		return nil
	}
	return l.held[len(l.held)-1]
}

// lighten drops the result of a frame that no follower will be given.
func (s *Store) lighten(h *Held) {
	wanted := func(l *latest) bool { return h == l.newest() || slices.Contains(l.followed, h) }
	if h == nil || wanted(&s.frames) || wanted(&s.hits) {
		return
	}
	if result := h.result.Swap(nil); result != nil {
		s.cakeBytes.Add(-cakeBytesOf(result))
	}
}

// push shares a frame with a list of at most so many.
func push(list []*Held, h *Held, most int) []*Held {
	if list = append(list, h.share()); len(list) > most {
		list[0].Release()
		list = slices.Delete(list, 0, 1)
	}
	return list
}

// Recent lists the latest frames, and moves the followers on if it is time.
func (s *Store) Recent() (recent Recent) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// Pages ask about once a second, so a little early is better than a whole second late.
	wait := followEvery*ampleCores/time.Duration(min(runtime.GOMAXPROCS(0), ampleCores)) - followEvery/10
	due := time.Since(s.followedAt) >= max(wait, restShare*time.Duration(s.decoder.took.Load()))
	recent.Frames, recent.FollowFrame = s.list(&s.frames, due)
	recent.Hits, recent.FollowHit = s.list(&s.hits, due)
	if due {
		s.followedAt = time.Now()
	}
	return recent
}

func (s *Store) list(l *latest, due bool) (refs []Ref, follow *Ref) {
	refs = []Ref{}
	for _, h := range slices.Backward(l.held[max(len(l.held)-listed, 0):]) {
		refs = append(refs, h.Ref)
	}
	newest := l.newest()
	if newest == nil {
		return refs, nil
	}
	if len(l.followed) == 0 {
		l.followed = push(nil, newest, followed)
	} else if oldest := l.followed[0]; due && !slices.Contains(l.followed, newest) {
		l.followed = push(l.followed, newest, followed)
		s.lighten(oldest)
	}
	return refs, &l.followed[len(l.followed)-1].Ref
}

// find returns a frame for the caller to release. It has no batches if it is not held.
func (s *Store) find(ref Ref) (*Held, error) {
	place, err := s.options.Locate(ref)
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, list := range [][]*Held{s.frames.followed, s.hits.followed, s.best, s.frames.held, s.hits.held} {
		for _, h := range slices.Backward(list) {
			if h.Series == place.Series && h.Frame <= ref.Frame && ref.Frame < h.Frame+h.Frames {
				return h.share(), nil
			}
		}
	}
	return (&Held{Place: place, store: s}).share(), nil
}

// Close lets go of all frames, and waits for any that is being decoded. It must come before the system's.
func (s *Store) Close() {
	s.decoder.close()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, h := range slices.Concat(s.frames.followed, s.hits.followed, s.best, s.frames.held, s.hits.held) {
		h.Release()
	}
	s.frames, s.hits, s.best = latest{}, latest{}, nil
}
