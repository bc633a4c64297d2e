package frames

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/service"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
	"github.com/pixelbaton/baton/workers"
)

// The results that choose the frames to keep.
const WhenHit, WhenIndexed = "hit", "indexed"

// Keeping says which frames are kept, and where.
type Keeping struct {
	workers.Keep
	Replace bool
}

// A Keeper keeps frames, and holds back each one's lines until it is safe.
type Keeper struct {
	*sinks.Keeper
	lines *allOf

	// Keep is what workers must keep, and chosen names the frames that are kept for their own sake.
	Keep   workers.Keep
	chosen string

	// Stop, if set, ends a stream after the frames that it has received.
	Stop   func()
	spared atomic.Pointer[error]

	// named is the name of the latest record's series.
	named string

	// treatments are those of the results that wait to be written.
	mutex      sync.Mutex
	treatments []*treatment
}

// spare takes the failure of another output. That stops a stream, whose last frames are then still kept.
func (k *Keeper) spare(err error) error {
	if k == nil || k.Stop == nil || err == nil {
		return err
	}
	k.spared.CompareAndSwap(nil, &err)
	k.Stop()
	return nil
}

// failure returns the first that was spared.
func (k *Keeper) failure() error {
	if k == nil || k.spared.Load() == nil {
		return nil
	}
	return *k.spared.Load()
}

// heldLines are those that a keeper lets out.
type heldLines struct{ *Keeper }

func (h heldLines) Add(result *baton.Result) error { return h.spare(h.lines.Add(result)) }
func (h heldLines) Close() error                   { return h.lines.Close() }

// NewKeeper makes one for a job and its outputs. abort is told of a failure that comes between two frames.
func NewKeeper(k Keeping, job Job, o *Outputs, abort func(error)) (keeper *Keeper, err error) {
	if _, spots := find[detector.Spots](job.Graph); k.When != "" && !spots {
		return nil, errors.New("the pipeline finds no spots, so it has no hits to keep: add a spots node, or give --keep-frames all")
	}
	keeper = &Keeper{lines: &allOf{}, Keep: k.Keep, chosen: k.When}
	var choose func(*baton.Result) bool
	if k.When == WhenIndexed && o.Settling != nil && !o.Settling.latest().found() {
		keeper.Keep.When, choose = WhenHit, indexedIfTried
	}
	keeper.Keeper, err = sinks.NewKeeper(k.Path, o.Graph, sinks.KeepOptions{
		When: keeper.Keep.When, Choose: choose, Others: k.Others, Live: job.Live, Replace: k.Replace,
		Title: o.Title, Command: o.Results.Command, Inputs: o.Results.Inputs,
		DescribeResult: keeper.describe, Path: func(*baton.Result) string { return o.namedFile(keeper.named, service.MasterSuffix) },
		Then: heldLines{keeper}, Notify: o.Console.Notify, Abort: abort,
	})
	return keeper, err
}

// indexedIfTried keeps the hits that had no cell to be judged by.
func indexedIfTried(result *baton.Result) bool {
	found, tried := baton.Value[crystal.Indexing](result)
	return found.Indexed || !tried
}

func (k *Keeper) add(r *Record) error {
	k.mutex.Lock()
	if last := len(k.treatments) - 1; last < 0 || k.treatments[last] != r.treatment {
		k.treatments = append(k.treatments, r.treatment)
	}
	k.mutex.Unlock()
	k.named = r.Named
	return k.Add(r.Result)
}

// describe is called for results in their order, so it forgets the settings of earlier ones.
func (k *Keeper) describe(result *baton.Result) (*frame.Series, error) {
	k.mutex.Lock()
	for k.treatments[0].Version < result.Settings.Version {
		k.treatments = slices.Delete(k.treatments, 0, 1)
	}
	t := k.treatments[0]
	k.mutex.Unlock()
	return t.describe(result.Input)
}

// allOf is several sinks as one.
type allOf []sinks.Sink

func (all *allOf) Add(result *baton.Result) error {
	for _, sink := range *all {
		if err := sink.Add(result); err != nil {
			return err
		}
	}
	return nil
}

func (all *allOf) Close() (err error) {
	for _, sink := range *all {
		err = errors.Join(err, sink.Close())
	}
	return err
}

// facts says what is safe so far. unit is what a result is of, and untried counts the hits that had no cell.
func (k *Keeper) facts(unit string, untried int) []report.Fact {
	if k == nil {
		return nil
	}
	t := k.Totals()
	chosen, checks, unjudged := t.Kept[baton.KeptAsChosen], t.Kept[baton.KeptAsCheck], t.Kept[baton.KeptAsUnjudged]
	var kinds []string
	switch {
	case k.chosen == WhenHit:
		kinds = append(kinds, spell.Count(chosen, "hit"))
	case k.chosen == WhenIndexed && untried > 0:
		kinds = append(kinds, spell.Count(chosen, "hit")+" that indexed or had no cell to try")
	case k.chosen == WhenIndexed:
		kinds = append(kinds, spell.Number(chosen)+" indexed")
	}
	if checks > 0 {
		kinds = append(kinds, spell.Number(checks)+" as a check")
	}
	if unjudged > 0 {
		kinds = append(kinds, spell.Number(unjudged)+" unjudged")
	}
	text := fmt.Sprintf("%s of %s", spell.Number(chosen+checks+unjudged), spell.Count(t.Frames, unit))
	if kinds != nil {
		text += " (" + strings.Join(kinds, ", ") + ")"
	}
	facts := []report.Fact{{Name: "kept", Value: fmt.Sprintf("%s, %s of %s", text, humanize.Bytes(uint64(t.Bytes)), humanize.Bytes(uint64(t.InputBytes)))}}
	if masters := t.Masters; len(masters) > maxDistinct {
		facts = append(facts, report.Fact{Name: "masters", Value: fmt.Sprintf("%s, from %s to %s", spell.Number(len(masters)), masters[0], masters[len(masters)-1])})
	} else if masters != nil {
		facts = append(facts, report.Fact{Name: "master", Value: strings.Join(masters, ", ")})
	}
	return facts
}
