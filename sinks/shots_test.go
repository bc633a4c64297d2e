package sinks_test

import (
	"math"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sinks"
)

// shotResults gives a result for each shot of one batch, the first with a level, and then the end of their series.
func shotResults(id string, shots ...frame.Shot) (results []*baton.Result) {
	meta := &frame.Meta{Series: &frame.Series{Name: "7", UniqueID: id}, Shots: shots}
	for i := range shots {
		result := resultOf(i)
		if result.Input.Meta, result.Index = meta, i; i == 0 {
			result.SetMeasurements([]baton.Measurement{of("probe", 5)})
		}
		results = append(results, result)
	}
	end := resultOf(len(shots) - 1)
	end.Input.Meta, end.EndsSeries = meta, true
	return append(results, end)
}

var (
	levelled = []modules.Module{node("probe", modules.Result{Value: 0, Name: "level"})}
	known    = frame.Shot{Start: time.Date(2024, 5, 6, 9, 8, 9, 1_500_000, time.FixedZone("", 2*3600)), Angle: -0.25, HasAngle: true}
)

func TestLinesGiveWhatIsKnownOfShots(t *testing.T) {
	absurd := frame.Shot{Start: time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC), Angle: math.Inf(1), HasAngle: true}
	results := shotResults(`="x`, known, frame.Shot{Start: time.Unix(0, 0), Angle: 3}, absurd)
	expectLines(t, sinks.LineOptions{Shots: true, Series: true, Settings: true}, levelled, results, map[sinks.Format]string{
		sinks.JSON: `{"frame":0,"series":7,"status":"ok","device":"cpu","level":5,"settings":0,"time":"2024-05-06T07:08:09.001500000Z","angle":-0.25,"series_unique_id":"=\"x"}
{"frame":1,"series":7,"status":"ok","device":"cpu","settings":0,"time":"1970-01-01T00:00:00.000000000Z","series_unique_id":"=\"x"}
{"frame":2,"series":7,"status":"ok","device":"cpu","settings":0,"series_unique_id":"=\"x"}
{"end_of_series":true,"last_frame":2,"series":7,"settings":0,"series_unique_id":"=\"x"}
`,
		sinks.CSV: `frame,series,status,device,cause,level,settings,time,angle,series_unique_id
0,7,ok,cpu,,5,0,2024-05-06T07:08:09.001500000Z,-0.25,"'=""x"
1,7,ok,cpu,,,0,1970-01-01T00:00:00.000000000Z,,"'=""x"
2,7,ok,cpu,,,0,,,"'=""x"
`,
	})
	expectLines(t, sinks.LineOptions{Shots: true}, levelled, results[:1], map[sinks.Format]string{
		sinks.Table: "  frame  status   device       level\n      0  ok       cpu              5\n",
	})
}

func TestTheFirstFrameOfFilesDecidesWhetherCSVHasShots(t *testing.T) {
	const heading = "frame,status,device,cause,level,settings"
	for want, shots := range map[string][]frame.Shot{
		heading + "\n0,ok,cpu,,5,0\n1,ok,cpu,,,1\n":                                    {{}, known},
		heading + ",time,angle,series_unique_id\n0,ok,cpu,,5,0,,0,\n1,ok,cpu,,,1,,,\n": {{HasAngle: true}, {}},
	} {
		results := shotResults("", shots...)
		reconfigured(results[1], 1, levelled...)
		expectLines(t, sinks.LineOptions{Shots: true, Settings: true}, levelled, results, map[sinks.Format]string{sinks.CSV: want})
	}
	expectLines(t, sinks.LineOptions{Shots: true, Series: true}, levelled, shotResults("", frame.Shot{}), map[sinks.Format]string{
		sinks.CSV: "frame,series,status,device,cause,level,time,angle,series_unique_id\n0,7,ok,cpu,,5,,,\n",
	})
}

func TestAResultKeepsTheNameOfAShot(t *testing.T) {
	graph := []modules.Module{node("probe", modules.Result{Value: 0, Name: "angle"})}
	expectLines(t, sinks.LineOptions{Shots: true}, graph, shotResults("", known)[:1], map[sinks.Format]string{
		sinks.JSON: `{"frame":0,"status":"ok","device":"cpu","angle":5,"time":"2024-05-06T07:08:09.001500000Z"}` + "\n",
		sinks.CSV:  "frame,status,device,cause,angle,time,series_unique_id\n0,ok,cpu,,5,2024-05-06T07:08:09.001500000Z,\n",
	})
}
