package sim

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/sim/internal/toy"
)

const scenarioVersion = 1

// A Scenario is all that decides a simulated run. Its text form is TOML.
type Scenario struct {
	script  script
	subject *Subject
}

type script struct {
	Version int `toml:"version"`

	// Order seeds the order of messages and the delays. With 0, messages go in the order sent.
	Order int64 `toml:"order,omitempty"`

	// Host is the host's budget; 0 is ample. UseCPU places runs on it beside the GPUs.
	Host   int64 `toml:"host,omitempty"`
	UseCPU bool  `toml:"use_cpu,omitempty"`
	Window int   `toml:"window,omitempty"`

	GPUs      []gpu    `toml:"gpus,omitempty,inline"`
	Pipelines []string `toml:"pipelines,omitempty"`
	Faults    []fault  `toml:"faults,omitempty,inline,multiline"`
	Events    []event  `toml:"events,omitempty,inline,multiline"`
	Jobs      []job    `toml:"job"`
}

// A gpu's zero limits are ample.
type gpu struct {
	Budget    int64  `toml:"budget,omitempty"`
	MaxBuffer int64  `toml:"max_buffer,omitempty"`
	MaxSide   int    `toml:"max_side,omitempty"`
	Queues    int    `toml:"queues,omitempty"`
	Peers     string `toml:"peers,omitempty"`
}

// A fault strikes a device's At-th call of its kind, and Repeat more.
type fault struct {
	Device int    `toml:"device"`
	Kind   string `toml:"kind"`
	At     int    `toml:"at"`
	Repeat int    `toml:"repeat,omitempty"`

	// Bytes is the memory that another program leaves, for a fault of kind "foreign".
	Bytes int64 `toml:"bytes,omitempty"`
}

// The kinds of fault. The first four count allocations or pins, and the rest count pieces of work.
const (
	faultAlloc       = "alloc"
	faultForeign     = "foreign"
	faultLostInAlloc = "lost-in-alloc"
	faultPin         = "pin"
	faultUpload      = "upload"
	faultLaunch      = "launch"
	faultLaunchOOM   = "launch-out-of-memory"
	faultReadback    = "readback"
	faultLate        = "late"
	faultLost        = "lost"

	// faultCompile is only scripted. But for the device's count of failures, it is a faultLaunch.
	faultCompile = "compile"
)

var faultKinds = []string{
	faultAlloc, faultForeign, faultLostInAlloc, faultPin, faultUpload, faultLaunch, faultLaunchOOM, faultReadback, faultLate, faultLost,
}

// An event happens once so many messages have been handled.
type event struct {
	After int    `toml:"after"`
	Kind  string `toml:"kind"`

	// Target is a GPU's number from 1, or a pipeline's from 0.
	Target int   `toml:"target,omitempty"`
	Bytes  int64 `toml:"bytes,omitempty"`

	// N is what a reconfiguration adds to that of every second node of the pipeline's first job, from the first.
	N int `toml:"n,omitempty"`
}

const (
	eventBudget      = "budget"
	eventFlush       = "flush"
	eventInspect     = "inspect"
	eventClose       = "close"
	eventReconfigure = "reconfigure"
)

// A job is a client and what it asks for. Zero sizes and counts take small defaults.
type job struct {
	Pipeline int `toml:"pipeline,omitempty"`

	// It opens after Delay microseconds, counted with Follows from the end of the job before it.
	Follows bool `toml:"follows,omitempty"`
	Delay   int  `toml:"delay,omitempty"`

	// Nested has the consumer of the job before it run it at its first result, and wait for its end.
	Nested bool `toml:"nested,omitempty"`

	// Preset is "detector", "photo" or "subject", in place of Nodes. Variant seeds its settings.
	Preset  string `toml:"preset,omitempty"`
	Variant int64  `toml:"variant,omitempty"`
	Nodes   []node `toml:"nodes,omitempty,inline,multiline"`

	Batches  int  `toml:"batches,omitempty"`
	Width    int  `toml:"width,omitempty"`
	Height   int  `toml:"height,omitempty"`
	Frames   int  `toml:"frames,omitempty"`
	Version  int  `toml:"input_version,omitempty"`
	OwnData  bool `toml:"own_data,omitempty"`
	Resident bool `toml:"resident,omitempty"`

	// Series is how many batches make one. With Channels, two take turns. SeriesEnds asks for their ends.
	Series     int  `toml:"series,omitempty"`
	Channels   bool `toml:"channels,omitempty"`
	SeriesEnds bool `toml:"series_ends,omitempty"`

	// Flaws says what is wrong with each batch: "", "missing", "unreadable", "rejected", "damaged" or "panic".
	Flaws []string `toml:"flaws,omitempty"`

	// Output is "", "host" or "in-place". Region is its left, top, right and bottom.
	Output string `toml:"output,omitempty"`
	Region []int  `toml:"region,omitempty"`

	// Lend names more outputs to borrow, such as "split1.rest".
	Lend []string `toml:"lend,omitempty"`

	// Slow is the most microseconds that the consumer takes. With Keep, it gives no output back until the end.
	Slow int  `toml:"slow,omitempty"`
	Keep bool `toml:"keep,omitempty"`

	// It is killed once so many messages have been handled since it opened, or at the
	// KillAfter-th message of the type KillOn.
	KillAfter int    `toml:"kill_after,omitempty"`
	KillOn    string `toml:"kill_on,omitempty"`
}

type node struct {
	toy.Op
	Inputs []int `toml:"inputs,omitempty"` // 0 is the source, 1 the first node
	Blend  bool  `toml:"blend,omitempty"`

	// Takes names the output of its first input, if that is not its picture. When is the split that selects its frames.
	Takes string `toml:"takes,omitempty"`
	When  int    `toml:"when,omitempty"`
}

var (
	kinds      = []string{"streaming", "interactive", "preview", "realtime"}
	deliveries = []string{"", "host", "in-place"}
)

func kindOf(name string) messages.Kind {
	return messages.Kind(slices.Index(kinds, name))
}

// ParseScenario reads the text that [Scenario.String] gives.
func ParseScenario(text []byte) (*Scenario, error) {
	s := &Scenario{script: script{Version: scenarioVersion}}
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&s.script)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		err = &unknown.Errors[0]
	}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf("line %d: %w", line, located)
	}
	if err != nil {
		return nil, err
	}
	if len(s.script.Pipelines) == 0 {
		s.script.Pipelines = kinds[:1]
	}
	return s, s.validate()
}

func (s *Scenario) String() string {
	text, _ := toml.Marshal(&s.script) // plain data cannot fail
	return string(text)
}

// Limits that keep a scenario's run short.
const maxCount, maxSide, maxBytes = 64, 512, 1 << 40

// validate returns the first value that is out of range.
func (s *Scenario) validate() (err error) {
	within := func(name string, value, least, most int64) {
		if err == nil && (value < least || value > most) {
			err = fmt.Errorf("%s is %d, and must be from %d to %d", name, value, least, most)
		}
	}
	among := func(name, value string, known ...string) {
		if err == nil && !slices.Contains(known, value) {
			err = fmt.Errorf("%s is %q, and must be one of %q", name, value, known)
		}
	}
	within("version", int64(s.script.Version), 1, scenarioVersion)
	within("host", s.script.Host, 0, maxBytes)
	within("window", int64(s.script.Window), 0, maxCount)
	within("the number of jobs", int64(len(s.script.Jobs)), 1, maxCount)
	within("the number of GPUs or pipelines", int64(max(len(s.script.GPUs), len(s.script.Pipelines))), 1, maxCount)
	for _, g := range s.script.GPUs {
		within("a GPU's limit", min(g.Budget, g.MaxBuffer, int64(g.MaxSide)), 0, maxBytes)
		within("a GPU's budget", g.Budget, 0, maxBytes)
		within("queues", int64(g.Queues), 0, maxCount)
	}
	for _, kind := range s.script.Pipelines {
		among("a pipeline", kind, kinds...)
	}
	for _, f := range s.script.Faults {
		if among("a fault's kind", f.Kind, slices.Concat(faultKinds, []string{faultCompile})...); f.Kind == faultLost || f.Kind == faultLostInAlloc {
			within("the device that is lost", int64(f.Device), 1, int64(len(s.script.GPUs)))
		}
		within("a fault's device", int64(f.Device), 0, int64(len(s.script.GPUs)))
	}
	for _, e := range s.script.Events {
		among("an event's kind", e.Kind, eventBudget, eventFlush, eventInspect, eventClose, eventReconfigure)
		within("an event's n", int64(e.N), 0, maxCount)
		within("an event's bytes", e.Bytes, 0, maxBytes)
		switch e.Kind {
		case eventBudget:
			within("the target of a budget", int64(e.Target), 1, int64(len(s.script.GPUs)))
		case eventClose, eventReconfigure:
			within("the target of a "+e.Kind, int64(e.Target), 0, int64(len(s.script.Pipelines)-1))
		}
	}
	for _, j := range s.script.Jobs {
		within("a job's pipeline", int64(j.Pipeline), 0, int64(len(s.script.Pipelines)-1))
		among("a preset", j.Preset, "", presetDetector, presetPhoto)
		among("an output", j.Output, deliveries...)
		for _, count := range []int{j.Batches, j.Frames, j.Series, len(j.Nodes), len(j.Lend)} {
			within("the number of batches, frames or nodes", int64(count), 0, maxCount)
		}
		for _, side := range append([]int{j.Width, j.Height}, j.Region...) {
			within("a side", int64(side), 0, maxSide)
		}
		within("the length of a region", int64(len(j.Region)%4+len(j.Region)/8), 0, 0)
		within("a delay", int64(min(j.Delay, j.Slow)), 0, maxBytes)
		within("a delay", int64(max(j.Delay, j.Slow)), 0, 1e9)
		for _, n := range j.Nodes {
			within("n", int64(n.N), 0, maxSide)
		}
	}
	return err
}
