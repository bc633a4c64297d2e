package frames

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io"
	"iter"
	"math"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

var statsOnly = []modules.Module{detector.Preprocess{}}

func recordOf(number int, values ...any) *Record {
	result := &baton.Result{Frame: number, Device: "cuda:0"}
	result.SetValues(values)
	record := new(Record).reset(result)
	record.Origin = Origin{File: "run.h5", Size: image.Pt(20, 10), Sample: messages.Uint8, Limit: 200, LimitFrom: "the file"}
	return record
}

func sequence(records ...*Record) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for _, record := range records {
			if !yield(record, nil) {
				return
			}
		}
	}
}

func consume(o Outputs, records ...*Record) (stdout, stderr string, err error) {
	var results, notices bytes.Buffer
	if o.Console = NewConsole(&results, &notices); o.Graph == nil {
		o.Graph = statsOnly
	}
	err = Consume(sequence(records...), o)
	return results.String(), notices.String(), err
}

func TestEachFormat(t *testing.T) {
	whole := recordOf(0, detector.Stats{Error: 251302, Valid: 9, Max: 1208081, Sum: 168427642}, detector.CRC32(0x3511ebd7))
	blank := recordOf(1, detector.Stats{Masked: 200}, detector.CRC32(0))
	absent := new(Record).reset(&baton.Result{Frame: 2, Err: fmt.Errorf(`%w: =a "b", c`, baton.ErrMissing)})
	for format, want := range map[sinks.Format]string{
		sinks.JSON: `{"frame":0,"status":"ok","device":"cuda:0","masked":0,"error":251302,"saturated":0,"min":0,"max":1208081,"sum":168427642,"crc32":"3511ebd7"}
{"frame":1,"status":"ok","device":"cuda:0","masked":200,"error":0,"saturated":0,"min":null,"max":null,"sum":0,"crc32":"00000000"}
{"frame":2,"status":"missing","cause":"=a \"b\", c"}
`,
		sinks.CSV: `frame,status,device,masked,error,saturated,min,max,sum,crc32,cause
0,ok,cuda:0,0,251302,0,0,1208081,168427642,3511ebd7,
1,ok,cuda:0,200,0,0,,,0,00000000,
2,missing,,,,,,,,,"'=a ""b"", c"
`,
		sinks.Table: `  frame  status   device      masked     error  saturated   min       max          sum     crc32
      0  ok       cuda:0           0    251302          0     0   1208081    168427642  3511ebd7
      1  ok       cuda:0         200         0          0     -         -            0  00000000
      2  missing  =a "b", c
`,
	} {
		got, _, err := consume(Outputs{Format: format, Graph: []modules.Module{detector.Preprocess{}, detector.Checksum{}}}, whole, blank, absent)
		if got != want || !errors.Is(err, ErrIncomplete) {
			t.Errorf("got %v and\n%swant\n%s", err, got, want)
		}
	}
}

func TestAnyNameAndValueKeepsALineWhole(t *testing.T) {
	const name = "é\n\x1b[2J\"\\"
	region := detector.Region{Name: name}
	record := recordOf(0, detector.Stats{}, detector.SpotList{}, detector.RegionSums{{Region: region, X: math.NaN(), Y: math.NaN()}},
		detector.RadialProfile{Unit: "q", Max: 1, Bins: []detector.Bin{{}, {Sum: 6}}})
	record.Input.Meta = &frame.Meta{Series: &frame.Series{Name: "3", Channel: name}}
	o := Outputs{Lines: sinks.LineOptions{Series: true, Channel: true}, Graph: []modules.Module{
		detector.Preprocess{}, detector.Spots{}, detector.Profile{SolidAngle: true}, detector.Regions{Regions: []detector.Region{region}},
	}}
	for format, lines := range map[sinks.Format]int{sinks.JSON: 1, sinks.CSV: 2, sinks.Table: 2} {
		o.Format = format
		got, _, _ := consume(o, record)
		if strings.Count(got, "\n") != lines || strings.Contains(got, "\x1b") {
			t.Errorf("got %q", got)
		}
	}
	var line struct {
		Series  int
		Channel string
		Profile struct{ Mean []*float64 }
	}
	o.Format = sinks.JSON
	got, _, _ := consume(o, record)
	err := json.Unmarshal([]byte(got), &line)
	if mean := line.Profile.Mean; err != nil || line.Series != 3 || line.Channel != name || mean[0] != nil || mean[1] != nil {
		t.Errorf("got %+v, %v", line, err)
	}
}

func TestTheSummaryWarns(t *testing.T) {
	fallback := func(number int, notice string) *Record {
		record := recordOf(number, detector.Stats{})
		record.Fallbacks = []string{notice}
		return record
	}
	for want, records := range map[string][]*Record{
		"": {recordOf(0, detector.Stats{Max: 159, Error: 7}), recordOf(1, detector.Stats{Error: 7})},

		"frame 1 has 180 counts, 90% of the limit of 200; attenuate by 1.8×": {recordOf(0, detector.Stats{Max: 170}), recordOf(1, detector.Stats{Max: 180})},
		"up to 3 pixels saturated, in 1 frame; attenuate by at least 2×":     {recordOf(0, detector.Stats{}), recordOf(1, detector.Stats{Saturated: 3})},
		"markers vary between frames, from 7 to 12 pixels":                   {recordOf(0, detector.Stats{Error: 12}), recordOf(1, detector.Stats{Error: 7})},
		"warning  no room (2 frames)\nwarning  lost (1 frame)\n":             {fallback(0, "no room"), fallback(1, "lost"), fallback(2, "no room")},
	} {
		_, summary, err := consume(Outputs{}, records...)
		if err != nil || !strings.Contains(summary, want) || strings.Contains(summary, "warning") != (want != "") {
			t.Errorf("want %q, and got %v with\n%s", want, err, summary)
		}
	}
}

func TestChannelsAndSeriesMayDifferInTheirMarkers(t *testing.T) {
	var records []*Record
	for i, place := range []string{"1a", "1b", "1a", "1b", "2a"} {
		record := recordOf(i, detector.Stats{Error: int(place[0]) + 10*int(place[1])})
		record.Origin.Series, record.Origin.Channel = place[:1], place[1:]
		records = append(records, record)
	}
	if _, summary, _ := consume(Outputs{}, records...); strings.Contains(summary, "warning") {
		t.Error(summary)
	}
}

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	var l latencies
	for ms := 1; ms <= 1000; ms++ {
		l.add(time.Duration(ms) * time.Millisecond)
	}
	if got := l.quantile(0.99); got < 990*time.Millisecond || got > 1000*time.Millisecond {
		t.Errorf("the 99th percentile is %v", got)
	}
	if got := l.quantile(0.5); got < 500*time.Millisecond || got > 506*time.Millisecond {
		t.Errorf("the median is %v", got)
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func endless(yield func(*Record, error) bool) {
	record := recordOf(0, detector.Stats{Error: 251302, Valid: 9, Max: 120, Sum: 168427642})
	for ; yield(record, nil); record.Frame++ {
	}
}

func TestAClosedPipeEndsTheRun(t *testing.T) {
	if err := Consume(endless, Outputs{Console: NewConsole(closedPipe{}, io.Discard), Graph: statsOnly}); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("got %v", err)
	}
}

func TestARealMastersGridIsFound(t *testing.T) {
	grid := recordedGrid(corpus.Path(t, "detector", "masters_only", "xrc_209_master.h5"))
	if grid == nil || grid.Columns != 30 || !grid.Snake { // as h5py shows
		t.Fatalf("got %+v", grid)
	}
}

// BenchmarkConsume times all that lies between a result and its line.
func BenchmarkConsume(b *testing.B) {
	result := &baton.Result{Device: "cuda:0", Input: messages.Image{Sample: messages.Uint32, Meta: &frame.Meta{Series: &frame.Series{Name: "run.h5"}}}}
	result.SetValues([]any{detector.Stats{Error: 251302, Valid: 9, Max: 120, Sum: 168427642}})
	for name, format := range map[string]sinks.Format{"table": sinks.Table, "json": sinks.JSON, "csv": sinks.CSV} {
		b.Run(name, func(b *testing.B) {
			p := newProducer(Job{Graph: statsOnly})
			records := func(yield func(*Record, error) bool) {
				for result.Frame = 0; result.Frame < b.N && yield(p.recordOf(result), nil); result.Frame++ {
				}
			}
			if err := Consume(records, Outputs{Console: NewConsole(io.Discard, io.Discard), Format: format, Graph: statsOnly}); err != nil {
				b.Fatal(err)
			}
		})
	}
}

func TestOnlyAFirstFrameThatSettingsSpoilEndsTheRun(t *testing.T) {
	for cause, lines := range map[string]int{"the mask has another shape": 0, "unsupported: a.cbf: packed compression": 2} {
		got, _, err := consume(Outputs{Format: sinks.JSON}, new(Record).reset(&baton.Result{Err: errors.New(cause)}), recordOf(1, detector.Stats{}))
		if strings.Count(got, "\n") != lines || err == nil || errors.Is(err, ErrIncomplete) != (lines > 0) {
			t.Errorf("%s gives %v and\n%s", cause, err, got)
		}
	}
}
