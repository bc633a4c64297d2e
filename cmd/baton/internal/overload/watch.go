// Package overload advises on pixels at or near the saturation limit, and tells them from hot pixels.
//
// A [Watch] takes the frames of one channel of one series. Which pixels are hot is known only later, so
// it keeps the pixels at or near the limit of recent frames, and judges those frames anew when it is asked.
// Without [Module] in the graph it goes by each frame's statistics alone, and finds no hot pixels.
//
// A unit is what was analysed: "frame" or "sum". Nothing here is safe for concurrent use.
package overload

import (
	"image"
	"slices"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// maxBacklog limits the weight of the stretches that can be judged anew. It holds more than [LeastFrames]
// of the heaviest, so none is settled before hot pixels can be told.
const maxBacklog = 1 << 18

// Module returns what a graph needs, after its spots, for hot pixels to be found. It has no settings,
// so it stays right when the limit or the mask changes.
func Module() modules.Module { return detector.Outliers{} }

// A Frame is a result with no error. Limit is the least saturated value, before any sum.
type Frame struct {
	Result *baton.Result
	Limit  int64
	Size   image.Point
	Time   time.Time
}

// A Watch follows one channel of one series.
type Watch struct {
	frames int
	sought bool // whether any frame had the module's result
	census census

	settled verdict
	backlog []stretch
	weight  int      // of the backlog
	judged  *verdict // on all frames, until the next is added

	// before has the last episode of each kind in earlier series.
	before [kinds]episode

	near []nearPixel // room for a frame's
}

// NewWatch starts a series. earlier is nil, or the channel's last series, whose hot pixels and
// whose advice it takes over. It keeps no reference to that.
func NewWatch(earlier *Watch) *Watch {
	w := &Watch{}
	if earlier == nil {
		return w
	}
	w.census = earlier.census.next()
	for kind := range kinds {
		last, _ := earlier.latest(kind)
		last.from, last.to = last.from-earlier.frames, last.to-earlier.frames
		w.before[kind] = last
	}
	return w
}

// Add takes the next frame.
func (w *Watch) Add(f Frame) {
	stats, ok := baton.Value[detector.Stats](f.Result)
	if !ok {
		return
	}
	if f.Size != w.census.size {
		w.settle(0)
		w.census = census{size: f.Size}
	}
	if stats.Float && f.Limit < 100 {
		f.Limit = 0 // a peak is in whole counts, which cannot tell how near such a limit it is
	}
	summed := int64(max(f.Result.Reduced, 1))
	// Of a sum's pixel, only its mean over the frames is known.
	peakOf := func(value float64) peak {
		return peak{value: int64(min(max(value, -1<<62), 1<<62)) / summed, limit: f.Limit, frame: f.Result.Frame}
	}
	_, greatest, _ := stats.Figures()
	s := stretch{
		span:     span{from: w.frames, to: w.frames + 1, first: f.Result.Frame, last: f.Result.Frame + int(summed) - 1, began: f.Time, ended: f.Time},
		unlisted: stats.Saturated, rest: peakOf(greatest),
	}
	w.frames, w.judged = w.frames+1, nil
	if list, ok := baton.Value[detector.OutlierList](f.Result); ok {
		w.sought, w.near = true, w.near[:0]
		for _, pixel := range list.Greatest {
			if peak := peakOf(float64(pixel.Value)); peak.isNear() {
				w.near = append(w.near, nearPixel{pixel.Index, peak})
			}
		}
		s.saturated, s.near, s.unlisted, s.rest = list.Saturated, w.near, stats.Saturated-len(list.Saturated), peakOf(float64(list.Rest))
		if spots, _ := baton.Value[detector.SpotList](f.Result); len(list.Strong) > 0 || spots.Strong == 0 {
			w.census.add(list.Strong, &s, stats.Masked)
		}
	}
	if stats.Saturated > 0 || peakOf(greatest).isNear() {
		w.keep(&s)
	}
}

func (w *Watch) keep(s *stretch) {
	switch n := len(w.backlog); {
	case !w.sought:
		w.settled.add(s, &w.census)
	case n > 0 && w.backlog[n-1].extend(s):
	default:
		s.saturated, s.near = slices.Clone(s.saturated), slices.Clone(s.near)
		w.backlog, w.weight = append(w.backlog, *s), w.weight+s.weight()
		w.settle(maxBacklog)
	}
}

// settle judges the oldest stretches for good, until so much weight is left.
func (w *Watch) settle(weight int) {
	for w.weight > weight {
		w.settled.add(&w.backlog[0], &w.census)
		w.weight -= w.backlog[0].weight()
		w.backlog[0], w.backlog = stretch{}, w.backlog[1:]
	}
}

func (w *Watch) verdict() *verdict {
	if w.judged == nil {
		w.judged = w.settled.clone()
		for i := range w.backlog {
			w.judged.add(&w.backlog[i], &w.census)
		}
	}
	return w.judged
}

// Total returns that of the series, with hot pixels left out.
func (w *Watch) Total() Total {
	total := w.verdict().total
	total.frames, total.unsought, total.tooFew = w.frames, !w.sought && w.frames > 0, w.sought && w.frames < LeastFrames
	return total
}

// latest returns the last episode of a kind, and whether it is of this series. It has no frames if there is none.
func (w *Watch) latest(kind int) (last episode, own bool) {
	episodes := w.verdict().episodes[kind]
	if len(episodes) == 0 {
		return w.before[kind], false
	}
	last = episodes[len(episodes)-1]
	switch {
	case !w.sought && mostOf(last.total.frames, w.frames):
		last.doubt = " (this may be due to hot pixels that the mask lacks: " + flagFinds + ")"
	case w.sought && !last.certain:
		last.doubt = " (this may yet prove to be due to hot pixels)"
	}
	return last, true
}

// Current returns the advice that holds now, or "" once the overload has passed.
func (w *Watch) Current(now time.Time, unit string) string {
	for kind := range kinds {
		switch last, own := w.latest(kind); {
		case last.total.frames == 0 || last.hasPassed(w.frames, now):
		case own:
			return last.total.advice(unit) + last.doubt
		default:
			return last.total.advice(unit) + last.doubt + "; that was in an earlier series"
		}
	}
	return ""
}

// Episodes returns the series' overloads and near overloads, oldest first: at most 16 of each.
// Those that hot pixels may yet explain are among them until they do.
func (w *Watch) Episodes(unit string) (episodes []Episode) {
	all := slices.Concat(w.verdict().episodes[:]...)
	slices.SortFunc(all, func(a, b episode) int { return a.from - b.from })
	for _, e := range all {
		episodes = append(episodes, Episode{Time: e.began, Text: e.frameNumbers() + ": " + e.total.advice(unit)})
	}
	return episodes
}

// HotPixels returns those of the series, row by row. It is nil if the frames cannot tell.
func (w *Watch) HotPixels() []summary.HotPixel {
	if !w.census.tells() {
		return nil
	}
	pixels, width := []summary.HotPixel{}, w.census.size.X
	for _, index := range w.census.hot() {
		pixels = append(pixels, summary.HotPixel{X: int(index) % width, Y: int(index) / width, Frames: w.census.counts.of(index)})
	}
	return pixels
}

// Size returns that of the frames in which [Watch.HotPixels] lie.
func (w *Watch) Size() image.Point { return w.census.size }
