package overload

import (
	"errors"
	"fmt"
	"image"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

const (
	width, height = 160, 120
	limit         = 1000
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// A scene has the pixels that are not background, by index.
type scene map[int]int32

// A series feeds a watch, a frame a second.
type series struct {
	testing.TB
	*Watch
	plain  bool // without the module
	limit  int64
	masked int
	next   int
	now    time.Time
}

func newSeries(t testing.TB) *series {
	return &series{TB: t, Watch: NewWatch(nil), limit: limit, now: start}
}

func (s *series) restart() { s.Watch, s.next = NewWatch(s.Watch), 0 }

// result has what the modules would measure.
func (s *series) result(pixels scene) *baton.Result {
	stats, list := detector.Stats{Masked: s.masked}, detector.OutlierList{}
	for _, index := range slices.Sorted(maps.Keys(pixels)) {
		if value := pixels[index]; int64(value) >= s.limit {
			list.Saturated = append(list.Saturated, uint32(index))
		} else {
			list.Strong, list.Greatest = append(list.Strong, uint32(index)), append(list.Greatest, detector.IndexedPixel{Index: uint32(index), Value: value})
			stats.Max = max(stats.Max, value)
		}
	}
	stats.Saturated = len(list.Saturated)
	result := &baton.Result{}
	if result.SetValues([]any{stats}); !s.plain {
		result.SetValues([]any{stats, detector.SpotList{Strong: len(list.Strong)}, list})
	}
	return result
}

func (s *series) repeat(frames int, result *baton.Result) {
	for range frames {
		result.Frame, s.next, s.now = s.next, s.next+1, s.now.Add(time.Second)
		s.Add(Frame{Result: result, Limit: s.limit, Size: image.Pt(width, height), Time: s.now})
	}
}

func (s *series) add(frames int, pixels scene) { s.repeat(frames, s.result(pixels)) }

// expose passes whole frames through the real modules.
func (s *series) expose(sum, frames int, paint func(frame int, pixels []int32)) {
	system, err := baton.Start(baton.WithDevices("cpu"))
	s.check(err)
	defer func() { s.check(system.Close()) }()
	pipe, err := system.Pipeline(detector.Preprocess{Sum: sum}, detector.Spots{}, Module())
	s.check(err)
	defer pipe.Close()
	source := &frame.Slice{Format: frame.Format{Width: width, Height: height, Sample: messages.Int32, Series: frame.Series{Limit: limit}}}
	for i := range frames {
		pixels := slices.Repeat([]int32{2}, width*height)
		paint(i, pixels)
		source.Frames = append(source.Frames, kernels.AsBytes(pixels))
	}
	for result, err := range pipe.Stream(s.Context(), source) {
		s.check(errors.Join(err, result.Err))
		s.now = s.now.Add(time.Second)
		s.Add(Frame{Result: result, Limit: limit, Size: image.Pt(width, height), Time: s.now})
	}
}

func (s *series) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *series) wantTotal(want string) {
	if s.Helper(); s.Total().Advice("frame") != want {
		s.Errorf("the total is %q, want %q", s.Total().Advice("frame"), want)
	}
}

func (s *series) wantCurrent(want string) {
	if s.Helper(); s.Current(s.now, "frame") != want {
		s.Errorf("the advice is %q, want %q", s.Current(s.now, "frame"), want)
	}
}

func (s *series) wantEpisodes(want ...string) {
	var got []string
	for _, episode := range s.Episodes("frame") {
		got = append(got, episode.Text)
	}
	if s.Helper(); !slices.Equal(got, want) {
		s.Errorf("the episodes are %q, want %q", got, want)
	}
}

// wantHot takes each pixel's index and frames.
func (s *series) wantHot(pixels ...[2]int) {
	var want []summary.HotPixel
	for _, pixel := range pixels {
		want = append(want, summary.HotPixel{X: pixel[0] % width, Y: pixel[0] / width, Frames: pixel[1]})
	}
	if s.Helper(); s.HotPixels() == nil || !slices.Equal(s.HotPixels(), want) {
		s.Errorf("the hot pixels are %#v, want %v", s.HotPixels(), want)
	}
}

func (s *series) wantUntold() {
	if s.Helper(); s.HotPixels() != nil {
		s.Errorf("%d frames give the hot pixels %v", s.frames, s.HotPixels())
	}
}

func saturatedText(pixels, frames string) string {
	return "overload: up to " + pixels + " saturated, in " + frames + "; attenuate by at least 2× and look again, since their true counts are unknown"
}

func nearText(frame int) string {
	return fmt.Sprintf("near overload: a pixel of frame %d has 850 counts, 85%% of the limit of 1000; attenuate by 1.7× to bring it to 50%%", frame)
}

const doubted = " (this may yet prove to be due to hot pixels)"

func paintHot(pixels []int32) { pixels[500], pixels[3000], pixels[9000] = 5000, 900, 200 }

func TestHotPixelsAloneDrawNoAdvice(t *testing.T) {
	s := newSeries(t)
	s.expose(0, 12, func(_ int, pixels []int32) { paintHot(pixels) })
	s.wantHot([2]int{500, 12}, [2]int{3000, 12}, [2]int{9000, 12})
	s.wantTotal("")
	s.wantCurrent("")
	s.wantEpisodes()
}

func TestAHotPixelHidesNoFainterReflection(t *testing.T) {
	for _, sum := range []int{0, 3} {
		s := newSeries(t)
		s.expose(sum, 32, func(frame int, pixels []int32) { // the last sum is of two
			if paintHot(pixels); frame/3 == 2 {
				pixels[7000] = 850
			}
		})
		s.wantTotal(nearText(6))
		s.wantEpisodes("frames 6 to 8: " + nearText(6))
	}
}

func TestAnOverloadBesideHotPixelsHasItsOwnCounts(t *testing.T) {
	s := newSeries(t)
	s.expose(0, 20, func(frame int, pixels []int32) {
		if paintHot(pixels); frame < 3 {
			copy(pixels[7000:], slices.Repeat([]int32{limit}, 200*(frame+1)))
		}
	})
	s.wantHot([2]int{500, 17}, [2]int{3000, 17}, [2]int{9000, 17})
	s.wantTotal(saturatedText("600 pixels", "3 frames"))
	s.wantCurrent("")
}

func TestAWholeDetectorIsNotHot(t *testing.T) {
	for value, want := range map[int32]string{limit: saturatedText("19,200 pixels", "12 frames"), 850: nearText(0)} {
		s := newSeries(t)
		s.expose(0, 12, func(_ int, pixels []int32) { copy(pixels, slices.Repeat([]int32{value}, len(pixels))) })
		s.wantUntold()
		s.wantTotal(want)
		s.wantCurrent(want)
	}
}

func TestFloodedFramesDoNotCountAgainstAHotPixel(t *testing.T) {
	s, flooded := newSeries(t), &baton.Result{}
	flooded.SetValues([]any{detector.Stats{Saturated: 1}, detector.SpotList{Strong: 9000, Flooded: true}, detector.OutlierList{Saturated: []uint32{5}}})
	s.add(10, scene{5: limit, 6: 100})
	s.repeat(50, flooded)
	s.wantHot([2]int{5, 10}, [2]int{6, 10})
	s.wantTotal("")
}

func TestAStillPictureIsNotHot(t *testing.T) {
	s, still := newSeries(t), scene{}
	for index := range 17000 {
		still[index] = 100
	}
	still[5] = limit
	s.add(12, still)
	s.wantUntold()
	s.wantTotal(saturatedText("1 pixel", "12 frames"))
}

func TestItTakesTenFramesAndNineInTen(t *testing.T) {
	s := newSeries(t)
	s.add(9, scene{5: limit})
	s.wantUntold()
	s.wantTotal(saturatedText("1 pixel", "9 frames") +
		" (every frame has as many, so they may be hot pixels that the mask lacks: --hot-pixels needs a series of 10 frames)")
	s.wantCurrent(saturatedText("1 pixel", "9 frames") + doubted)
	s.add(1, nil)
	s.wantHot([2]int{5, 9})
	s.wantTotal("")
	s.add(1, nil)
	s.wantHot()
	s.wantTotal(saturatedText("1 pixel", "9 frames"))
}

func TestAReflectionThatMovesIsNotDoubted(t *testing.T) {
	s := newSeries(t)
	s.add(20, nil)
	s.add(1, scene{5: limit})
	s.wantCurrent(saturatedText("1 pixel", "1 frame") + doubted)
	s.add(1, scene{6: limit})
	s.wantCurrent(saturatedText("1 pixel", "2 frames"))
}

func TestAdviceClearsAndStaysInTheHistory(t *testing.T) {
	for _, plain := range []bool{false, true} {
		s := newSeries(t)
		s.plain = plain
		s.add(5, nil)
		s.add(2, scene{5: limit, 6: limit})
		s.add(9, nil)
		s.add(1, scene{7: limit})
		ended := s.now
		s.add(1, scene{8: 850})
		s.add(8, nil)
		s.wantCurrent(saturatedText("2 pixels", "3 frames"))
		s.add(1, nil)
		s.wantCurrent(nearText(17))
		s.add(1, nil)
		s.wantCurrent("")
		if s.Current(ended.Add(time.Second), "frame") == "" {
			t.Error("the advice clears before a page can show it")
		}
		s.add(1, scene{9: limit})
		s.wantEpisodes("frames 5 to 16: "+saturatedText("2 pixels", "3 frames"), "frame 17: "+nearText(17), "frame 28: "+saturatedText("1 pixel", "1 frame"))
		if got := s.Episodes("frame")[0].Time; !got.Equal(start.Add(6 * time.Second)) {
			t.Errorf("the first episode began at %v", got)
		}
	}
}

func TestAdviceClearsInLaterSeries(t *testing.T) {
	s := newSeries(t)
	s.add(20, nil)
	s.add(1, scene{5: limit})
	for range 3 {
		s.add(3, nil)
		s.restart()
		s.wantCurrent(saturatedText("1 pixel", "1 frame") + "; that was in an earlier series")
	}
	s.add(1, nil)
	s.wantCurrent("")
	s.wantTotal("")
	s.wantEpisodes()
}

func TestWithoutTheModuleTheFlagIsNamed(t *testing.T) {
	s := newSeries(t)
	s.plain = true
	s.add(20, scene{5: limit})
	s.wantUntold()
	s.wantTotal(saturatedText("1 pixel", "20 frames") + " (every frame has as many, so they may be hot pixels that the mask lacks: --hot-pixels finds them)")
	s.wantCurrent(saturatedText("1 pixel", "20 frames") + " (this may be due to hot pixels that the mask lacks: --hot-pixels finds them)")

	var all Total
	all.Merge(s.Total())
	s.restart()
	s.add(2, scene{5: limit, 6: limit})
	if all.Merge(s.Total()); all.Advice("sum") != saturatedText("2 pixels", "22 sums") || all.Overloaded != 22 {
		t.Errorf("both series give %q", all.Advice("sum"))
	}
}

func TestLaterSeriesKnowAPixelWhileItStaysHot(t *testing.T) {
	s := newSeries(t)
	s.add(10, scene{5: limit, 6: 900})
	for range 12 {
		s.restart()
		s.add(1, scene{5: limit})
		s.wantUntold()
		s.wantCurrent("")
		s.wantTotal("")
	}
	s.restart()
	s.add(1, scene{5: limit, 6: 850})
	s.wantTotal(nearText(0))
	s.add(2, nil)
	s.wantTotal(saturatedText("1 pixel", "1 frame"))
}

func TestAnotherSizeHasOtherPixels(t *testing.T) {
	s := newSeries(t)
	s.add(10, scene{5: limit})
	s.Add(Frame{Result: s.result(scene{5: limit}), Limit: limit, Size: image.Pt(50, 50)})
	s.wantUntold()
	if s.Total().Overloaded != 1 || s.Size() != image.Pt(50, 50) {
		t.Errorf("%+v, of %v", s.Total(), s.Size())
	}
}

func TestAMaskedPixelIsJudgedByTheOtherFrames(t *testing.T) {
	s := newSeries(t)
	s.masked = 1 // pixel 6
	s.add(20, scene{5: limit})
	s.masked = 2
	s.add(100, nil)
	s.wantHot([2]int{5, 20})
	s.wantTotal("")
	s.masked = 0
	s.add(10, scene{5: limit, 6: limit})
	s.wantHot([2]int{5, 30}, [2]int{6, 10})
	s.wantTotal("")
}

func TestEachFrameHasItsOwnLimit(t *testing.T) {
	s := newSeries(t)
	s.limit = 2000
	s.add(10, scene{5: 1900, 6: 1500})
	s.limit = limit
	s.add(1, scene{5: 1900, 7: 850})
	s.wantTotal(nearText(10))
}

func TestALongSeriesIsJudgedFromItsFirstFrame(t *testing.T) {
	s := newSeries(t)
	s.add(5000, scene{5: limit})
	s.add(100_000, scene{6: limit, 7: 900})
	s.wantHot([2]int{6, 100_000}, [2]int{7, 100_000})
	s.wantTotal(saturatedText("1 pixel", "5,000 frames"))
}

func TestMemoryIsBounded(t *testing.T) {
	s := newSeries(t)
	overloaded, clean := s.result(scene{5: limit, 6: limit}), s.result(scene{5: limit})
	for range 20_000 {
		s.repeat(1, overloaded)
		s.repeat(10, clean)
	}
	s.wantTotal(saturatedText("1 pixel", "20,000 frames"))
	episodes := s.Episodes("frame")
	if len(s.backlog) > maxBacklog/16 || len(episodes) != 16 || !strings.Contains(episodes[0].Text, "in 19,985 frames") {
		t.Errorf("%d stretches, and the episodes %v", len(s.backlog), episodes)
	}
}

func TestTheTotalIsThatOfAPlainLoop(t *testing.T) {
	for seed := range uint64(200) {
		random, s := rand.New(rand.NewPCG(seed, 0)), newSeries(t)
		scenes, seen := make([]scene, 10+random.IntN(60)), make([]int, 6)
		for i := range scenes {
			scenes[i] = scene{}
			for index, chance := range []float64{1, 0.95, 0.9, 0.85, 0.05, 0.01} {
				if random.Float64() < chance {
					scenes[i][index], seen[index] = 700+random.Int32N(300+int32(seed%2)*100), seen[index]+1
				}
			}
			s.add(1, scenes[i])
		}
		var hot [][2]int
		for index, count := range seen {
			if 10*count >= 9*len(scenes) {
				hot = append(hot, [2]int{index, count})
			}
		}
		want := Total{frames: len(scenes)}
		for number, pixels := range scenes {
			saturated := 0
			for index, value := range pixels {
				switch {
				case 10*seen[index] >= 9*len(scenes):
				case value >= limit:
					saturated++
				case int64(value) > want.peak.value:
					want.peak = peak{int64(value), limit, number}
				}
			}
			want.Overloaded, want.most = want.Overloaded+min(saturated, 1), max(want.most, saturated)
		}
		s.wantHot(hot...)
		s.wantTotal(want.Advice("frame"))
	}
}

func BenchmarkAdd(b *testing.B) {
	for _, strong := range []int{0, 100, 2000} {
		b.Run(fmt.Sprint(strong, "strong"), func(b *testing.B) {
			random, watch, results := rand.New(rand.NewPCG(1, 1)), NewWatch(nil), make([]baton.Result, 1000)
			for i := range results {
				list := detector.OutlierList{Saturated: []uint32{5, 6}}
				for index := uint32(7); len(list.Strong) < strong; index++ { // spots of five pixels
					if len(list.Strong)%5 == 0 {
						index += random.Uint32N(uint32(8 * 4096 * 4096 / strong))
					}
					list.Strong = append(list.Strong, index)
				}
				if results[i].SetValues([]any{detector.Stats{Saturated: 2}}); strong > 0 {
					results[i].SetValues([]any{detector.Stats{Saturated: 2}, detector.SpotList{Strong: strong}, list})
				}
			}
			for i := 0; b.Loop(); i++ {
				watch.Add(Frame{Result: &results[i%len(results)], Limit: limit, Size: image.Pt(4096, 4096)})
			}
		})
	}
}
