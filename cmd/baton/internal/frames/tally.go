package frames

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// maxDistinct is how many different texts of one kind the summary lists.
const maxDistinct = 8

// A census counts texts in the order of their first appearance, and lumps together those past maxDistinct.
type census struct {
	texts  []string
	counts []int
	others int
}

func (c *census) add(text string, count int) {
	switch i := slices.Index(c.texts, text); {
	case i >= 0:
		c.counts[i] += count
	case len(c.texts) < maxDistinct:
		c.texts, c.counts = append(c.texts, text), append(c.counts, count)
	default:
		c.others += count
	}
}

// latencies is a histogram whose bins are 1% wide, from a microsecond to several minutes.
type latencies struct {
	bins        [2048]int64
	count       int64
	sum, utmost time.Duration
}

const binsPerE = 100

func (l *latencies) add(latency time.Duration) {
	bin := int(binsPerE * math.Log(max(float64(latency)/float64(time.Microsecond), 1)))
	l.bins[min(bin, len(l.bins)-1)]++
	l.count, l.sum, l.utmost = l.count+1, l.sum+latency, max(l.utmost, latency)
}

// quantile errs on the slow side.
func (l *latencies) quantile(share float64) time.Duration {
	left := int64(math.Ceil(share * float64(l.count)))
	for bin, count := range l.bins[:len(l.bins)-1] {
		if left -= count; left <= 0 {
			return min(time.Duration(math.Exp(float64(bin+1)/binsPerE)*float64(time.Microsecond)), l.utmost)
		}
	}
	return l.utmost
}

// An extent is the range of a count over some frames.
type extent struct{ frames, least, most int }

func (e *extent) add(count int) {
	if e.frames++; e.frames == 1 {
		e.least = count
	}
	e.least, e.most = min(e.least, count), max(e.most, count)
}

// A tally is the running summary of a run, or of one series. It may be read while records are added.
type tally struct {
	mutex sync.Mutex

	unit         string // what a result is of
	began, ended time.Time
	skipped      func() stream.Skipped
	keeper       *Keeper
	merge        *mergeOutput

	statuses               map[sinks.Status]int
	causes, fallbacks      census
	devices                census
	formats, masks, limits census
	decoding, reading      time.Duration
	latencies              latencies
	search                 spotTally
	index                  *indexTally
	sweeps                 sweepTally
	written                []report.Fact
	sums                   int
	gapLike, belowGaps     int    // frames whose least pixel is a gap's marker, or lower
	latest                 Origin // of the last frame that was OK
	latestStats            detector.Stats
	hasStats               bool
	saturated              int                // frames with such a pixel, hot or not
	markers                map[string]*extent // by channel, in the current series
	varying                extent
	doubts                 doubts
	profileDoubts          profileDoubts
}

func newTally(o *Outputs) *tally {
	unit := "frame"
	if GroupOf(o.Graph) > 0 {
		unit = "sum"
	}
	return &tally{unit: unit, index: newIndexTally(o), statuses: map[sinks.Status]int{}, markers: map[string]*extent{}}
}

func (t *tally) add(r *Record, now time.Time) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if r.EndsSeries {
		t.sweeps.add(r)
		return
	}
	t.ended = now
	t.statuses[r.Status] += r.frames()
	t.sums += min(r.Reduced, 1)
	for _, fallback := range r.Fallbacks {
		t.fallbacks.add(fallback, r.frames())
	}
	if r.Status != sinks.OK {
		t.causes.add(string(r.Status)+": "+r.sharedCause(), r.frames())
		return
	}
	if !r.Arrived.IsZero() {
		if t.latencies.count == 0 {
			t.began = r.Arrived
		}
		t.latencies.add(now.Sub(r.Arrived))
	}
	t.devices.add(r.Device, r.frames())
	t.decoding, t.reading = t.decoding+r.Decoding*time.Duration(r.frames()), t.reading+r.Reading*time.Duration(r.frames())
	t.addOrigin(&r.Origin)
	if t.latestStats, t.hasStats = baton.Value[detector.Stats](r.Result); t.hasStats {
		t.addPixels(r, &t.latestStats)
	}
	t.search.add(r)
	t.index.add(r)
	t.doubts.add(r)
	t.profileDoubts.add(r)
}

func (t *tally) addOrigin(origin *Origin) {
	if t.latest.File = origin.File; *origin == t.latest {
		return
	}
	previous := t.latest
	t.latest = *origin
	if origin.Series != previous.Series || origin.Size != previous.Size || origin.MaskFrom != previous.MaskFrom && origin.Channel == previous.Channel {
		clear(t.markers)
	}
	t.formats.add(origin.format(), 1)
	t.masks.add(origin.mask(), 1)
	t.limits.add(origin.limit(), 1)
}

func (t *tally) addPixels(r *Record, stats *detector.Stats) {
	t.saturated += min(stats.Saturated, 1)
	if least, _, _ := stats.Figures(); !r.Origin.Floored && (least == -float64(r.frames()) || least == -2*float64(r.frames())) {
		t.gapLike++
	} else if least < 0 {
		t.belowGaps++
	}
	if stats.Float { // whose errors mark no overload
		return
	}
	markers := t.markers[r.Origin.Channel]
	if markers == nil {
		markers = &extent{}
		t.markers[r.Origin.Channel] = markers
	}
	if markers.add(stats.Error); markers.most-markers.least > t.varying.most-t.varying.least {
		t.varying = *markers
	}
}

func (t *tally) frames() (total int) {
	for _, count := range t.statuses {
		total += count
	}
	return total
}

func (t *tally) counts() summary.Counts {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	s := t.statuses
	return summary.Counts{Total: t.frames(), OK: s[sinks.OK], Damaged: s[sinks.Damaged], Missing: s[sinks.Missing], Failed: s[sinks.Failed]}
}

// wrote notes a file for the summary.
func (t *tally) wrote(what, path string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.written = append(t.written, report.Fact{Name: what, Value: path})
}

// begin starts the clock. A live stream restarts it with its first frame.
func (t *tally) begin() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.began = time.Now()
}
