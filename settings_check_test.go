package baton_test

import (
	"bytes"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/photo"
)

type band struct {
	Width uint8 `toml:"width" min:"2" max:"9"`
}

type tuned struct {
	idle
	Depth   float32       `toml:"depth" min:"0.1" max:"0.3" default:"0.2"`
	Count   *int          `toml:"count" min:"1" default:"4"`
	Method  string        `toml:"method" enum:"best,fast" default:"best"`
	Weights []float64     `toml:"weights" min:"0" max:"1" default:"1"`
	Wait    time.Duration `toml:"wait" max:"1000"`
	Main    band          `toml:"main"`
	Others  []*band       `toml:"others"`
	Bare    int           `max:"5"`
}

func (tuned) Traits() modules.Traits { return modules.Traits{BlendSpace: messages.RGB} }

type wrapped struct{ modules.Module }

type faded struct {
	Opacity float64 `toml:"opacity" max:"1"`
}

func (faded) Around(module modules.Module) (modules.Module, error) { return module, nil }

func logging(t testing.TB) (*baton.System, *bytes.Buffer) {
	var log bytes.Buffer
	return start(t, baton.WithDevices("cpu"), baton.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))), &log
}

func TestASettingOutOfRangeRunsWithAWarning(t *testing.T) {
	system, log := logging(t)
	for _, c := range []struct {
		module modules.Module
		want   string
	}{
		{tuned{}, ""},
		{tuned{Depth: 0.3, Count: new(1), Method: "fast", Weights: []float64{0, 1}, Wait: 1000, Others: []*band{nil, {}, {9}}, Bare: 5}, ""},
		{tuned{Depth: 0.31}, `module=baton_test.tuned setting=depth cause="is 0.31, and must be from 0.1 to 0.3"`},
		{&tuned{Depth: float32(math.NaN())}, "finite"},
		{tuned{Count: new(0)}, `setting=count cause="is 0, and must be at least 1"`},
		{tuned{Method: "good"}, "must be best or fast"},
		{tuned{Weights: []float64{1, -2, -3}}, `setting=weights cause="is -2,`},
		{tuned{Wait: 1001}, `"is 1001,`},
		{tuned{Main: band{1}}, "setting=main.width"},
		{tuned{Others: []*band{{2}, {10}}}, "setting=others.width"},
		{tuned{Bare: 6}, "setting=Bare"},
		{wrapped{tuned{Depth: 1}}, "setting=depth"},
		{modules.Node{Module: tuned{}, Blend: faded{2}}, "setting=blend.opacity"},
	} {
		log.Reset()
		if result := only(t, pipeline(t, system, c.module), &messages.Batch{Image: square, Data: make([]byte, 64*64)}); result.Err != nil {
			t.Error(result.Err)
		}
		if got := log.String(); strings.Count(got, "\n") != min(len(c.want), 1) || !strings.Contains(got, c.want) {
			t.Errorf("%+v logs %q, want %q", c.module, got, c.want)
		}
	}
	log.Reset()
	pipeline(t, system, detector.Preprocess{Sum: 2}, detector.Spots{KernelSize: 7}, photo.Orient{Rotate: 90}, photo.Levels{})
	if log.Len() > 0 {
		t.Errorf("right settings log %q", log)
	}
}

func TestAnEditorDoesNotFloodTheLog(t *testing.T) {
	system, log := logging(t)
	editor, err := system.Editor(baton.Interactive)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ step, lines int }{{0, 1}, {1, 4}} {
		for i := range 100 {
			result, err := editor.Render(t.Context(), &messages.Batch{Image: square, Data: make([]byte, 64*64)}, baton.View{}, tuned{Bare: 6 + i*c.step})
			if err != nil {
				t.Fatal(err)
			}
			result.Release()
		}
		if lines := strings.Count(log.String(), "\n"); lines != c.lines {
			t.Errorf("%d lines were logged, want %d", lines, c.lines)
		}
	}
}

func TestReconfigureWarnsToo(t *testing.T) {
	system, log := logging(t)
	if _, err := pipeline(t, system, tuned{}).Reconfigure(tuned{Bare: 6}); err != nil || !strings.Contains(log.String(), "setting=Bare") {
		t.Errorf("got %v, and the log %q", err, log)
	}
}
