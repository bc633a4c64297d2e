package frames

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// length counts the frames of each series.
type length struct{ frames int }

func (length) Traits() modules.Traits                        { return modules.Traits{Ordered: true} }
func (length) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }
func (l length) Conclude([]byte) any                         { return l.frames }

func (length) Results() []modules.Result {
	return []modules.Result{{Value: 0, Name: "length", Series: true}}
}

func (l length) Plan(step *modules.Step) error {
	next := length{l.frames + step.Inputs[0].Frames}
	step.Result(0, func([]byte) modules.Reading { return modules.Reading{Next: next} })
	return nil
}

// produce runs a job on frames with the given numbers.
func produce(t *testing.T, job Job, o Outputs, numbers ...int) (stdout, stderr string) {
	system, err := baton.Start(baton.WithDevices("cpu"))
	if err != nil {
		t.Fatal(err)
	}
	defer system.Close()
	format := &frame.Format{Width: 2, Height: 1, Sample: messages.Uint8}
	var batches []*messages.Batch
	for _, number := range numbers {
		batches = append(batches, format.Batch(number, []byte{1, 2}))
	}
	var results, notices bytes.Buffer
	o.Console, o.Graph = NewConsole(&results, &notices), job.Graph
	job.Source, job.Notify, o.System = formats.Batches(batches...), o.Console.Notify, system
	if err := Consume(Produce(t.Context(), system, job), o); err != nil {
		t.Fatal(err)
	}
	return results.String(), notices.String()
}

func TestAValueOfASeriesGetsALineAndIsNoFrame(t *testing.T) {
	o := Outputs{Format: sinks.JSON, Report: filepath.Join(t.TempDir(), "report.html")}
	if _, err := hdf5.Version(); err == nil {
		o.Results = Results{Path: filepath.Join(t.TempDir(), "results.h5"), Keep: KeepAll}
	}
	got, summary := produce(t, Job{Graph: []modules.Module{detector.Preprocess{}, length{}}, Pixels: true}, o, 0, 1, 2)
	lines := strings.Split(strings.TrimSpace(got), "\n")
	if len(lines) != 4 || !strings.HasPrefix(lines[3], `{"end_of_series":true,"last_frame":2,`) || !strings.HasSuffix(lines[3], `"length":3}`) {
		t.Error(got)
	}
	if !strings.Contains(summary, "3 ok") {
		t.Error(summary)
	}
}

func TestFramesThatDoNotGroupGetANotice(t *testing.T) {
	_, notices := produce(t, Job{Graph: []modules.Module{detector.Preprocess{Sum: 2}}}, Outputs{}, 0, 2, 4)
	if strings.Count(notices, "the group from frame 0 ends with 1 of 2 frames") != 1 {
		t.Error(notices)
	}
}
