package frames

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

const side = 32

// A script is a live source with a letter for each event: h is a hit, b a blank frame and | the end of a series.
// At a dot it waits until the frames so far have been let go.
type script struct {
	events      string
	frames      int
	lent, taken atomic.Int64
}

var scriptFormat = &frame.Format{Width: side, Height: side, Sample: messages.Uint8, Series: frame.Series{
	Geometry: frame.Geometry{Wavelength: 1, Distance: 0.1, PixelX: 1e-3, PixelY: 1e-3, BeamX: 3, BeamY: 3},
}}

func (s *script) Next(ctx context.Context, _ int) (*messages.Batch, error) {
	for strings.HasPrefix(s.events, ".") {
		if time.Sleep(time.Millisecond); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if int(s.taken.Load()) == s.frames {
			s.events = s.events[1:]
		}
	}
	if s.events == "" {
		return nil, io.EOF
	}
	event, pixels := s.events[0], slices.Repeat([]byte{1}, side*side)
	if s.events = s.events[1:]; event == '|' {
		return nil, formats.ErrPause
	} else if event == 'h' {
		pixels[15*side+15], pixels[15*side+16], pixels[16*side+15], pixels[16*side+16] = 200, 200, 200, 200
	}
	batch := scriptFormat.Batch(s.frames, pixels)
	s.frames++
	s.lent.Add(1)
	batch.Done = func() { s.lent.Add(-1) }
	return batch, nil
}

// settlingThatFails has so many searches fail, and notes the size of each.
func settlingThatFails(failures int, searches *[]int, notify func(string)) *Settling {
	s := NewSettling([]modules.Module{detector.Preprocess{}, detector.Spots{HitSpots: 1}, modules.Node{Module: crystal.Index{}, When: "spots.hit"}}, notify)
	s.find = func(patterns []crystal.Pattern, _ string) (crystal.FoundCell, error) {
		if *searches = append(*searches, len(patterns)); len(*searches) <= failures {
			return crystal.FoundCell{}, errors.New("no luck")
		}
		return crystal.FoundCell{Cell: symmetry.Cell{A: 10, B: 20, C: 30, Alpha: 90, Beta: 90, Gamma: 90}}, nil
	}
	return s
}

func cpuSystem(t *testing.T) *baton.System {
	system, err := baton.Start(baton.WithDevices("cpu"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { system.Close() })
	return system
}

func TestFramesWaitForACellWithinLimits(t *testing.T) {
	hits := func(count int) string { return strings.Repeat("h", count) }
	const soon, never = time.Millisecond, time.Hour
	patient := holdLimits{1 << 30, never, never}
	for name, c := range map[string]struct {
		events   string
		limits   holdLimits
		failures int
		without  int // frames that go with no cell
		searches []int
	}{
		"blanks go at once":             {"bbb." + hits(40) + "b", patient, 0, 3, []int{32}},
		"the input ends":                {"hbh|", patient, 0, 0, []int{2}},
		"later hits are tried":          {hits(70), patient, 2, 0, []int{32, 32, 32}},
		"searches are bounded":          {hits(130) + "." + hits(40), patient, 99, 170, []int{32, 32, 32, 32}},
		"no hit":                        {"bb|b", patient, 0, 3, nil},
		"a series ends after enough":    {hits(9) + "|.h", holdLimits{1 << 30, never, soon}, 0, 0, []int{9}},
		"a pause after too few":         {"h.", holdLimits{1 << 30, soon, never}, 0, 1, []int{1}},
		"a series ends after too few":   {"hh|.b." + hits(31), holdLimits{1 << 30, never, soon}, 0, 3, []int{32}},
		"the room runs out before hits": {"h" + strings.Repeat("b", 300) + "." + hits(3), holdLimits{100 << 10, never, never}, 0, 301, []int{4}},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var searches []int
			source, settling := &script{events: c.events}, settlingThatFails(c.failures, &searches, func(string) {})
			settling.limits = c.limits
			h := newHolder(settling, Job{Graph: settling.graph}.NewSettings())
			defer h.start(ctx, cpuSystem(t), h.copying(source))()
			drain := func() int {
				for {
					switch batch, err := h.Next(ctx, 1); {
					case errors.Is(err, io.EOF):
						return int(source.taken.Load())
					case errors.Is(err, formats.ErrPause):
					case err != nil || batch.First != int(source.taken.Load()):
						t.Fatalf("after %d frames: %+v, %v", source.taken.Load(), batch, err)
					default:
						giveBack(batch)
						source.taken.Add(1)
					}
				}
			}
			without := drain()
			all := without
			if h.cut.Load() {
				all = drain()
			}
			frames := strings.Count(c.events, "h") + strings.Count(c.events, "b")
			if without != c.without || all != frames || !slices.Equal(searches, c.searches) || source.lent.Load() != 0 {
				t.Errorf("%d frames of %d had no cell, after searches of %v, and %d were not given back; want %d of %d, and %v",
					without, all, searches, source.lent.Load(), c.without, frames, c.searches)
			}
		})
	}
}

func TestAnInterruptionEndsTheWaitAndSaysWhatWasHeld(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var notices []string
	settling, source := settlingThatFails(0, new([]int), func(notice string) { notices = append(notices, notice) }), &script{events: "hhh"}
	interrupting := sourceFunc(func(ctx context.Context, pixels int) (*messages.Batch, error) {
		if source.events == "" {
			cancel()
			return nil, context.Canceled
		}
		return source.Next(ctx, pixels)
	})
	settling.find = func([]crystal.Pattern, string) (crystal.FoundCell, error) {
		return crystal.FoundCell{}, errors.ErrUnsupported
	}
	for _, err := range Produce(ctx, cpuSystem(t), Job{Source: interrupting, Graph: settling.graph, Settling: settling}) {
		if !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
	if !strings.Contains(strings.Join(notices, ""), "3 frames with no line") || source.lent.Load() != 0 {
		t.Errorf("%q, and %d were not given back", notices, source.lent.Load())
	}
}

func TestFilesAreReadOnlyUntilACellIsFound(t *testing.T) {
	var searches []int
	settling, read := settlingThatFails(1, &searches, func(string) {}), 0
	err := settling.Settle(func(yield func(*Record, error) bool) {
		for more := true; more && read < 1000; read++ {
			record := recordOf(read, detector.SpotList{Hit: read%2 == 1})
			record.Origin.Geometry = scriptFormat.Series.Geometry
			more = yield(record, nil)
		}
	})
	if index, _ := CrystalsOf(settling.Graph()); err != nil || read != 128 || index == nil || index.Cell.B != 20 {
		t.Errorf("%v, after %d frames, with %+v", err, read, index)
	}
}
