package sinks

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sinks/internal/kept"
)

// KeepOptions say which frames are kept, and how. With none set, all are.
type KeepOptions struct {
	// When names a result that is true of the frames to keep, as CSV does: "hit" is that of spots.
	// Choose, if set, must agree. A frame that could not be judged is kept whatever they say.
	When   string
	Choose func(*baton.Result) bool

	// Others is the share of the other frames that is kept as a check, from 0 to 1. Their numbers decide which.
	Others float64

	// Live is for frames that have no other copy. Each series gets a master, as it does with {series} in the
	// path, and a frame is safe only once the disk itself has it.
	Live bool

	// Replace lets the first frame replace the files that an earlier run kept under that name, unless they are inputs or still being written.
	Replace bool

	// Title, Command and Inputs are as in [NeXusOptions].
	Title           string
	Command, Inputs []string

	// Describe returns the mask, limit and geometry of a batch. The default is what its source says, so
	// give one if the graph has its own. It is not asked again until the source says something else.
	Describe func(frames messages.Image) (*frame.Series, error)

	// DescribeResult, if set, stands for Describe, and describes a result's Input by the result's own Settings.
	// It must not keep the result. Either is asked again when the settings change, and is called from one
	// goroutine of the keeper's, when the stream may already have later settings.
	DescribeResult func(*baton.Result) (*frame.Series, error)

	// Path, if set, is called by Add at the first result of each series, if that is Live. A path that it gives is
	// the series' master, in which braces are plain text, and which never replaces a file. With "", or with
	// a notice if the path cannot be written, the series has its usual name.
	Path func(*baton.Result) string

	// Then, if set, gets each result once its frame is safe, from another goroutine and without its
	// outputs. It is closed with the keeper.
	Then Sink

	// Notify is told of what a user should know, and Abort of a failure between two calls of Add. Either may
	// be nil, and is called from another goroutine. Notices come one at a time.
	Notify func(notice string)
	Abort  func(error)

	// Worker writes only data files, of the frames that were judged, for the keeper of a pool of workers to list.
	Worker bool
}

// KeepTotals count the results whose frames are safe.
type KeepTotals struct {
	// Frames and InputBytes are of all, and Kept and Bytes of those that were kept.
	Frames            int
	Kept              map[baton.KeptAs]int
	InputBytes, Bytes int64

	// Masters lists the files that were made.
	Masters []string
}

// A Keeper is a sink that writes detector frames as NXmx masters and their data files, which
// docs/keeping.md describes. Give its StreamOptions to the stream. Add sets a result's Stored to why it
// is kept, and the copy that [KeepOptions.Then] gets also says where.
type Keeper struct {
	files   *kept.Keeper
	options KeepOptions

	// lent names the output that is kept: the source's, or a sum.
	lent string

	figures *Figures
	queue   *writeQueue
	starts  seriesStarts

	// These belong to the queue's goroutine, but for what the sheet fills in a commit. The sketch is its twin.
	catalogue     *catalogue
	sheet, sketch *sheet
	reader        frameReader
	described     map[string]description // by channel

	mutex  sync.Mutex
	totals KeepTotals

	// lastSafe is the last frame that was reported, and unheard the failure of Then. Close reads them once reports have ended.
	lastSafe int
	unheard  error
}

// NewKeeper makes no file until the first result. In the path's last element, {series} and {channel} stand
// for those of the frames. Its error wraps fs.ErrExist if files of that name exist.
func NewKeeper(path string, graph []modules.Module, options KeepOptions) (*Keeper, error) {
	k := &Keeper{options: options, lent: modules.Source, described: map[string]description{}, totals: KeepTotals{Kept: map[baton.KeptAs]int{}}}
	if options.DescribeResult == nil && options.Describe != nil {
		k.options.DescribeResult = func(result *baton.Result) (*frame.Series, error) { return options.Describe(result.Input) }
	}
	c, err := newCatalogue(graph, 0)
	if err == nil {
		k.arrange(c)
		k.figures, err = NewFigures(graph)
	}
	if err == nil {
		_, err = k.chosen(k.figures.figures)
	}
	if err != nil {
		return nil, err
	}
	if !(options.Others >= 0 && options.Others <= 1) {
		return nil, fmt.Errorf("the share of other frames to keep is %g, and must be from 0 to 1", options.Others)
	}
	names := modules.NamesOf(graph)
	if i := slices.IndexFunc(graph, func(m modules.Module) bool { return modules.TraitsOf(modules.AsNode(m).Module).Group > 0 }); i >= 0 {
		k.lent = names[i]
	}
	own := kept.Options{
		Live: options.Live, Replace: options.Replace, Sweeps: options.When == "" && options.Choose == nil,
		Peaks: k.sheet.fixedParts().Spots != nil, Notify: options.Notify, Abort: options.Abort,
	}
	if own.Options, err = describeRun(graph, k.sheet, options.Title, options.Command, options.Inputs); err != nil {
		return nil, err
	}
	if options.Worker {
		own.Worker = strings.ToLower(rand.Text()[:8])
	}
	if k.files, err = kept.New(path, own); err != nil {
		return nil, err
	}
	k.queue = newWriteQueue(k.write, options.Abort)
	return k, nil
}

func (k *Keeper) arrange(c *catalogue) {
	k.catalogue, k.sheet, k.sketch = c, newSheet(&c.frames, ""), newSheet(c.frames.twin(), "")
}

// StreamOptions has a stream lend the keeper each frame where it was read, and tell it where a series ends.
// Without them it reads each frame that it keeps again, and cannot keep a sum.
func (k *Keeper) StreamOptions() []baton.StreamOption {
	options := []baton.StreamOption{baton.WithOutputs(k.lent)}
	if k.options.Live {
		options = append(options, baton.WithSeriesEnds())
	}
	return options
}

// Add takes a frame, which is written while the stream goes on. It waits for a disk that is slower than the frames.
func (k *Keeper) Add(result *baton.Result) error {
	var next queued
	if k.options.Live && k.options.Path != nil && k.starts.at(result) {
		next.master = new(k.options.Path(result))
	}
	// A result with no batch is a worker's, which has decided.
	decides := result.Batch != nil && !result.EndsSeries
	if decides {
		why, err := k.whyKept(result)
		if err != nil {
			return err
		}
		result.Stored = baton.Stored{Why: why, InputBytes: inputBytes(result.Batch, result.Reduced)}
	}
	var own *baton.Result
	if !decides || result.Stored.Why == "" {
		own = result.Detach()
	} else if result.Outputs[k.lent].Bytes != nil && result.Batch.Data == nil {
		own = result.Share()
	}
	// The caller's own memory, and a batch that must be read again, are there only until the next result.
	next.result, next.awaited = cmp.Or(own, result), own == nil
	return k.queue.add(next)
}

func (k *Keeper) write(next queued) error {
	result := next.result
	if next.master != nil {
		k.files.BeginSeries(*next.master)
	}
	if err := k.follow(result.Settings); err != nil {
		return err
	}
	if result.EndsSeries {
		channel := sourceOf(result).channel
		delete(k.described, channel) // the next series may have other channels
		if k.files.EndSeries(channel); len(k.catalogue.series.entries) == 0 {
			return nil
		}
	} else if err := k.add(result); err != nil {
		return err
	}
	late := result.Detach()
	return k.files.Then(func() error { return k.report(late) })
}

func (k *Keeper) follow(settings baton.Settings) error {
	next, text, err := k.catalogue.reconfigured(settings)
	if next == nil {
		return err
	}
	k.files.Reconfigure(next.version, text)
	clear(k.described)
	k.arrange(next)
	return nil
}

func (k *Keeper) add(result *baton.Result) error {
	if result.Err != nil && k.options.Worker {
		return nil
	}
	f := &kept.Frame{Frame: nexus.Frame{Number: result.Frame, Summed: result.Reduced}, Stored: &result.Stored}
	status, cause := StatusOf(result.Err)
	if f.Status, f.Cause = string(status), cause; f.Why != "" {
		f.Fill, f.Sketch = k.sheet.filler(result.Detach()), k.sketch.sketcher(result)
	}
	if result.Err != nil && result.Reduced > 0 && result.Batch != nil {
		return k.addUnsummed(result, f)
	}
	if err := k.read(result, f); err != nil {
		return fmt.Errorf("frame %d cannot be kept: %w", result.Frame, err)
	}
	return k.files.Add(f)
}

// filler returns what puts a result's values in a row.
func (s *sheet) filler(result *baton.Result) func(*nexus.Frame) error {
	return func(row *nexus.Frame) error {
		err := s.read(result)
		if err == nil {
			s.fill(row)
		}
		return err
	}
}

// sketcher is filler, and reports whether the row is whole. One that cannot be filled stays empty.
func (s *sheet) sketcher(result *baton.Result) func(*nexus.Frame) bool {
	return func(row *nexus.Frame) bool { return s.filler(result)(row) == nil && s.whole() }
}

func (k *Keeper) whyKept(result *baton.Result) (why baton.KeptAs, err error) {
	if result.Err != nil {
		return baton.KeptAsUnjudged, nil
	}
	chosen := true
	if k.options.When != "" {
		figures, err := k.figures.Of(result)
		if err != nil {
			return "", err
		}
		if chosen, err = k.chosen(figures); err != nil {
			return baton.KeptAsUnjudged, nil //nolint:nilerr // new settings have taken that result away
		}
	}
	// Multiples of the golden ratio spread evenly, and follow no period that an experiment may have.
	_, draw := math.Modf(float64(result.Frame/max(result.Reduced, 1)+1) * (math.Phi - 1))
	switch {
	case chosen && (k.options.Choose == nil || k.options.Choose(result)):
		return baton.KeptAsChosen, nil
	case draw < k.options.Others:
		return baton.KeptAsCheck, nil
	}
	return "", nil
}

// chosen reports whether the result that [KeepOptions.When] names is true.
func (k *Keeper) chosen(figures []Figure) (bool, error) {
	i := slices.IndexFunc(figures, func(f Figure) bool { return f.Name == k.options.When })
	if i < 0 && k.options.When != "" {
		return false, fmt.Errorf("the frames to keep are chosen by %q, and the pipeline has no such result", k.options.When)
	}
	return i < 0 || math.Abs(figures[i].Value) > 0, nil
}

// inputBytes returns what so many of a batch's frames took in their source.
func inputBytes(batch *messages.Batch, frames int) (bytes int64) {
	for _, part := range batch.Parts {
		bytes += inputBytes(part, part.Image.Frames)
	}
	if batch.Parts != nil || batch.Err != nil && batch.Filler() == nil {
		return bytes
	}
	bytes = batch.Image.Packed
	if meta, _ := batch.Image.Meta.(*frame.Meta); meta != nil {
		bytes = cmp.Or(meta.InputBytes, bytes)
	}
	return bytes * int64(max(frames, 1)) / int64(max(batch.Image.Frames, 1))
}

func (k *Keeper) report(result *baton.Result) (err error) {
	defer func() { k.unheard = err }()
	defer messages.CatchPanic(&err)
	if stored := result.Stored; !result.EndsSeries {
		k.lastSafe = result.Frame + max(result.Reduced, 1) - 1
		k.mutex.Lock()
		t := &k.totals
		if t.Frames, t.InputBytes, t.Bytes = t.Frames+1, t.InputBytes+stored.InputBytes, t.Bytes+stored.Bytes; stored.Why != "" {
			t.Kept[stored.Why]++
		}
		k.mutex.Unlock()
	}
	if k.options.Then == nil {
		return nil
	}
	return k.options.Then.Add(result)
}

// Totals may be called from any goroutine.
func (k *Keeper) Totals() KeepTotals {
	masters := k.files.Masters()
	k.mutex.Lock()
	defer k.mutex.Unlock()
	totals := k.totals
	totals.Kept, totals.Masters = maps.Clone(totals.Kept), masters
	return totals
}

// Close waits until every frame is safe. It must come before the system's.
func (k *Keeper) Close() error {
	queueErr := k.queue.close()
	err := cmp.Or(k.files.Close(), queueErr)
	if err != nil && k.unheard == nil && k.totals.Frames > 0 {
		err = fmt.Errorf("%w, so no frame after %d is sure to be kept", err, k.lastSafe)
	}
	if k.options.Then == nil {
		return err
	}
	if late := k.options.Then.Close(); !errors.Is(err, late) { // a sink gives its failure again when it closes
		err = errors.Join(err, late)
	}
	return err
}
