package frames

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/overload"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/service"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// maxLosses is how many runs of lost frames a series lists.
const maxLosses = 100

// A seriesTally is one channel of a series, with what is needed to sum it up. Its list's mutex guards it.
type seriesTally struct {
	summary.Series

	// name tells it from the next. start is the number that its first frame has, or would have had.
	name  string
	start int
	best  report.Rank

	// firstChannel is the id that the series has in its first channel.
	firstChannel int

	// treatments has the settings of files from each frame on.
	treatments []treatedFrom

	// scan is nil without a grid, and once it has been forgotten. partner is the grid before it, if that has no pair.
	scan    *centring.Scan
	partner *seriesTally

	// These are nil once it has ended.
	tally *tally
	watch *overload.Watch

	// standing are the warnings that it ended with, but for any overload. ofGrid are those of its latest summary.
	standing, ofGrid []string

	// file is that of a grid's latest frame, and shifted the first that follows absent ones.
	file, shifted string

	// endsMissing says that its latest frame is missing.
	endsMissing bool

	// ending says that its end has come, and told how many frames its last summary had.
	ending bool
	told   int

	// described is the latest summary. One goroutine at a time makes one, and the others then find it ready.
	describing sync.Mutex
	described  summary.Series

	// scores is the latest map, which had the frames up to mapped.
	scores *centring.Map
	mapped int
}

type treatedFrom struct {
	frame     int
	treatment *treatment
}

func (r *Record) series() *frame.Series {
	if meta, ok := r.Input.Meta.(*frame.Meta); ok {
		return meta.Series
	}
	return nil
}

// seriesName is empty for frames that do not say whose they are, which then belong to the series before them.
func (r *Record) seriesName() string {
	if series := r.series(); series != nil {
		return cmp.Or(r.Origin.Series, series.Name)
	}
	return r.Origin.Series
}

func (r *Record) shot() (shot frame.Shot) {
	if meta, ok := r.Input.Meta.(*frame.Meta); ok && r.Index < len(meta.Shots) {
		shot = meta.Shots[r.Index]
	}
	return shot
}

func newSeriesTally(id int, r *Record, plan service.Plan, now time.Time) *seriesTally {
	s := &seriesTally{name: r.seriesName(), Series: summary.Series{
		ID: id, Channel: r.Origin.Channel, Name: plan.Name, State: summary.Open, Started: cmp.Or(r.Arrived, now).UTC(),
		FirstFrame: r.Frame, LastFrame: r.Frame, Lost: []summary.Loss{}, Warnings: []string{}, Settings: [2]int{r.Settings.Version, r.Settings.Version},
	}}
	if number, err := strconv.ParseUint(r.Origin.Series, 10, 64); err == nil {
		s.Number = &number
	} else {
		s.File = cmp.Or(s.name, r.Origin.File)
	}
	if series := r.series(); series != nil {
		s.UniqueID, s.Announced = series.UniqueID, series.Announced
	}
	if plan.Grid != nil {
		s.scan, s.Grid = centring.NewScan(*plan.Grid), plan.Grid
	}
	return s
}

// add reports whether the frame is the best so far. A series that no output describes is only watched for overloads.
func (s *seriesTally) add(r *Record, now time.Time, described bool) (best bool) {
	if s.LastFrame, s.Settings[1] = r.Frame+r.frames()-1, r.Settings.Version; r.Status == sinks.OK {
		s.watch.Add(overload.Frame{Result: r.Result, Limit: r.Origin.Limit, Size: r.Origin.Size, Time: now})
	}
	if s.endsMissing = r.Status == sinks.Missing; !described {
		return false
	}
	s.tally.add(r, now)
	if last := len(s.treatments) - 1; s.Number == nil && (last < 0 || s.treatments[last].treatment != r.treatment) {
		s.treatments = append(s.treatments, treatedFrom{r.Frame, r.treatment})
	}
	sample := centring.Sample{Frame: r.Frame, Lost: r.Status != sinks.OK}
	if sample.Lost {
		s.addLoss(r)
	} else {
		_, _, counts := s.tally.latestStats.Figures()
		own := report.RankOf(nil, counts)
		if found, searched := baton.Value[detector.SpotList](r.Result); searched {
			own, sample.Hit = report.RankOf(&found, 0), found.Hit
		}
		if best = s.BestFrame == nil || own.Beats(s.best); best {
			s.best, s.BestFrame = own, new(r.Frame)
		}
		if own.Searched == s.best.Searched {
			sample.Score = int64(math.Round(min(max(own.Score, -1<<62), 1<<62)))
		}
	}
	if s.scan != nil {
		sample.Index, sample.Shot = r.Frame-s.start, r.shot()
		if originals := placeOf(r).Originals; len(originals) > 0 {
			sample.Index = originals[0] // kept hits count from 0 again
		}
		if s.scan.Add(sample); s.shifted == "" && skippedFiles(s.file, r) > 0 {
			s.shifted = r.Origin.File
		}
		s.file = r.Origin.File
	}
	return best
}

func (s *seriesTally) addLoss(r *Record) {
	cause := r.sharedCause()
	loss := summary.Loss{First: r.Frame, Last: s.LastFrame, Status: string(r.Status), Cause: cause}
	if last := len(s.Lost) - 1; last >= 0 && s.Lost[last].Last+1 == loss.First && s.Lost[last].Status == loss.Status && s.Lost[last].Cause == cause {
		s.Lost[last].Last = loss.Last
	} else if len(s.Lost) < maxLosses {
		s.Lost = append(s.Lost, loss)
	}
}

// full reports whether every frame that was announced, or that the grid has room for, has had its result.
func (s *seriesTally) full() bool {
	return s.Announced > 0 && s.LastFrame+1 == s.start+s.Announced || s.scan != nil && s.scan.Full()
}

// warnings leaves out any overload.
func (s *seriesTally) warnings() []string {
	if s.tally == nil {
		return s.standing
	}
	return append(s.tally.warnings(""), s.ofGrid...)
}

// gridGaps warns of the cells that a grid which has ended has had no frame for.
func (s *seriesTally) gridGaps(final *summary.Series) (warnings []string) {
	if cells := max(final.Grid.Columns*final.Grid.Rows, s.Announced); final.Frames.Total < cells {
		warnings = append(warnings, fmt.Sprintf("only %s of the grid's %s have had a frame, so crystals may be cut or absent", spell.Number(final.Frames.Total), spell.Count(cells, "cell")))
	}
	if s.shifted != "" {
		warnings = append(warnings, fmt.Sprintf("the grid's cells may be shifted from %s on, since frames are counted without the files that are absent before it", s.shifted))
	}
	return warnings
}

// sofar returns the summary of an open series, without what its grid shows.
func (s *seriesTally) sofar() summary.Series {
	own, t := s.Series, s.tally
	own.Frames, own.Lost, own.HotPixels = t.counts(), slices.Clone(s.Lost), s.watch.HotPixels()
	if t.search.searched > 0 {
		own.Hits = new(t.search.hits)
	}
	if t.index != nil {
		own.Indexed = new(t.index.indexed)
	}
	own.Warnings = append([]string{}, t.warnings("")...)
	if advice := s.watch.Total().Advice(t.unit); advice != "" {
		own.Warnings = append(own.Warnings, advice)
	}
	return own
}

// locate describes a frame within the series, whose sums have so many.
func (s *seriesTally) locate(number, group int) viewer.Place {
	first := number - (number-s.FirstFrame)%group
	place := viewer.Place{Ref: viewer.Ref{Series: s.ID, Frame: first}, Channel: s.Channel, Frames: min(group, s.LastFrame+1-first)}
	for _, loss := range s.Lost {
		if loss.First <= number && number <= loss.Last {
			place.Status, place.Cause = loss.Status, loss.Cause
		}
	}
	for _, from := range s.treatments {
		if from.frame <= first {
			place.Analysis = &from.treatment.Analysis
		}
	}
	return place
}
