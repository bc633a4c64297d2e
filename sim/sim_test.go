package sim

import (
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

var runs = flag.Int("runs", 3000, "how many seeds TestSeeds runs")

func TestSeeds(t *testing.T) {
	tally, err := Search(context.Background(), 1, *runs, 2)
	if err != nil {
		t.Fatal(err)
	}
	reached := func(counts map[string]int, names ...string) {
		for _, name := range names {
			if counts[name] == 0 {
				t.Errorf("no run reached %q", name)
			}
		}
	}
	reached(tally.Messages, strings.Fields(`
		Acquire Granted Cached Denied Lookup Settle Release Forget EndRun RunEnded Return SetBudget Register Flush Inspect Usage DeviceOut
		Alloc Allocated Free Freed Pin Pinned Unpin Unpinned Copy Copied Submit Completed Failed Drain Drained QueueDone
		Open Credit Announce Fill Filled Deliver Consumed Finished End Kill Killed Closed Shutdown Idle
		Process Processed Abort Aborted Crashed Call Called Reconfigure Reconfigured`)...)
	for reason := messages.TooLarge; reason < messages.InputLost; reason++ {
		reached(tally.Paths, "fallback: "+reason.String())
	}
	reached(tally.Paths, "whole on gpu", "tiled on gpu", "whole on cpu", "tiled on cpu", "recompute", "fetch or spill", "fetch failed",
		"host write", "made meanwhile by another run", "lent on a gpu", "peer copy", "tiled on several gpus",
		"chain", "chain undone", "state kept", "several outputs lent", "end of a series", "new settings", "some frames selected")
	reached(tally.Faults, append(faultKinds, "nested job")...)
}

func TestASeedAlwaysGivesTheSameRun(t *testing.T) {
	first, second := New(), New()
	for seed := range uint64(100) {
		if diff := cmp.Diff(first.Run(Draw(seed)).Trace(), second.Run(Draw(seed)).Trace()); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestAPrintedScenarioReplays(t *testing.T) {
	s := New()
	for seed := range uint64(100) {
		parsed, err := ParseScenario([]byte(Draw(seed).String()))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if diff := cmp.Diff(s.Run(Draw(seed)).Trace(), s.Run(parsed).Trace()); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestABadScenarioNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "the number of jobs is 0",
		"version = 2\n[[job]]":               "version is 2",
		"[[job]]\nwidht = 3":                 "line 2",
		"[[job]]\npipeline = 1":              "a job's pipeline is 1",
		"pipelines = ['live']\n[[job]]":      `a pipeline is "live"`,
		"[[job]]\nwidth = 100000":            "a side is 100000",
		"faults = [{kind='lost'}]\n[[job]]":  "the device that is lost is 0",
		"[[job]]\nregion = [1, 2, 3]":        "a region",
		"events = [{kind='pause'}]\n[[job]]": `an event's kind is "pause"`,
	} {
		if _, err := ParseScenario([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzParseScenario(f *testing.F) {
	for seed := range uint64(8) {
		f.Add([]byte(Draw(seed).String()))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if scenario, err := ParseScenario(text); err == nil {
			if _, err := ParseScenario([]byte(scenario.String())); err != nil {
				t.Fatalf("what was read does not read back: %v", err)
			}
		}
	})
}

// double is a module of a user's, with a choice of mistakes.
type double struct{ mistake string }

func (double) Traits() modules.Traits                               { return modules.Traits{Tiles: true} }
func (double) Output(inputs []modules.Image) (modules.Image, error) { return inputs[0], nil }

func (d double) Plan(step *modules.Step) error {
	in, out := step.Inputs[0], step.Output
	step.Launch(&kernels.Kernel{Name: "double", Program: &kernels.Program{PTX: "-"}, Go: func(call kernels.Call) error {
		for y := out.Region.Min.Y; y < out.Region.Max.Y; y++ {
			for x := out.Region.Min.X; x < out.Region.Max.X; x++ {
				from := &call.Buffers[0][(y-in.Region.Min.Y)*in.Region.Dx()+x-in.Region.Min.X]
				to := &call.Buffers[1][(y-out.Region.Min.Y)*out.Region.Dx()+x-out.Region.Min.X]
				switch d.mistake {
				case "":
					*to = 2 * *from
				case "writes its input":
					*from *= 2
					*to = *from
				case "trusts its output to be zero":
					*to += 2 * *from
				case "depends on the tile":
					*to = 2**from + byte(y-out.Region.Min.Y)
				}
			}
		}
		return nil
	}}, nil, in, out)
	return nil
}

type recorder struct{ err error }

func (*recorder) Helper()             {}
func (r *recorder) Fatal(args ...any) { r.err = args[0].(error) }

func TestAUsersModule(t *testing.T) {
	subject := func(mistake string) Subject {
		return Subject{Graph: []modules.Module{double{mistake}}, Input: func(number int) *messages.Batch {
			return &messages.Batch{
				Image: modules.Image{Sample: messages.Uint8, Channels: 1, Width: 64, Height: 48},
				Fill: func(buffer []byte) []error {
					for i := range buffer {
						buffer[i] = byte(i*7 + number)
					}
					return nil
				},
			}
		}}
	}
	Test(t, subject(""))
	for _, mistake := range []string{"writes its input", "trusts its output to be zero", "depends on the tile"} {
		var r recorder
		Test(&r, subject(mistake))
		failure, failed := errors.AsType[*Failure](r.err)
		if !failed || len(failure.Shrunk.script.Jobs) != 1 || failure.ShrunkErr == nil {
			t.Errorf("a module that %s gives %v, want a failure shrunk to one job", mistake, r.err)
		}
	}
}

func BenchmarkSeeds(b *testing.B) {
	s, seed := New(), uint64(0)
	for b.Loop() {
		seed++
		s.run(Draw(seed), false)
	}
}

func TestAScenarioOfVersion1StillPlays(t *testing.T) {
	text, err := os.ReadFile("testdata/scenario-v1.toml")
	if err != nil {
		t.Fatal(err)
	}
	scenario, err := ParseScenario(text)
	if err != nil {
		t.Fatal(err)
	}
	if outcome := New().Run(scenario); outcome.Err != nil || len(scenario.script.Jobs) != 4 || !strings.Contains(outcome.Trace(), "client4: Deliver") {
		t.Errorf("%v, after:\n%s", outcome.Err, outcome.Trace())
	}
}
