package baton_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

func TestAutoTakesEachCardByTheFirstBackEndThatWorks(t *testing.T) {
	for _, c := range []struct {
		cuda, opencl, devices string
		warnings              []string // two parts of each, round an ellipsis
	}{
		{"good,good", "nvidia", "cpu cuda:0 cuda:1", nil},
		{"busy,good", "nvidia", "cpu opencl:0 cuda:1", []string{"used by OpenCL, as opencl:0: device cuda:0…CUDA error 46"}},
		{"good,old-driver", "nvidia", "cpu cuda:0 opencl:1", []string{"used by OpenCL, as opencl:1: device cuda:1…CUDA error 222"}},
		{"pascal,good", "nvidia", "cpu cuda:1 opencl:0", []string{"used by OpenCL, as opencl:0…capability 6.0"}},
		{"good,mute", "nvidia", "cpu cuda:0 opencl:1", []string{"used by OpenCL, as opencl:1…CUDA error 101"}},
		{"", "nvidia", "cpu opencl:0 opencl:1", []string{"as opencl:0…CUDA error 100", "as opencl:1…CUDA error 100"}},
		{"", "good", "cpu opencl:0 opencl:1", nil},
		{"old-driver,good", "", "cpu cuda:1", []string{"left out: device cuda:0…CUDA error 222"}},
	} {
		t.Run(c.cuda+"+"+c.opencl, func(t *testing.T) {
			if !(drivertest.Machine{CUDA: c.cuda, OpenCL: c.opencl}).InChild(t) {
				return
			}
			var log strings.Builder
			system := start(t, baton.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
			var names []string
			for _, device := range usage(t, system.Usage) {
				names = append(names, device.Name)
			}
			warnings := system.Warnings()
			if strings.Join(names, " ") != c.devices || len(warnings) != len(c.warnings) {
				t.Fatalf("the devices are %s, with the warnings %q", names, warnings)
			}
			for i, want := range c.warnings {
				what, cause, _ := strings.Cut(want, "…")
				if got := warnings[i].Error(); !strings.Contains(got, what) || !strings.Contains(got, cause) || !strings.Contains(log.String(), cause) {
					t.Errorf("want %q, got %q and the log %q", want, got, &log)
				}
			}
		})
	}
}

func TestAutoLoadsOneKernelAndGivesBackACardThatRefusesIt(t *testing.T) {
	if !(drivertest.Machine{CUDA: "good,old-driver", OpenCL: "good"}).InChild(t) {
		return
	}
	start(t)
	if got := drivertest.Calls(t, "load", "build"); got != "load on 0, load on 1" {
		t.Errorf("the calls were %s", got)
	}
	if retained := drivertest.Calls(t, "retain"); strings.Count(retained, "1") != strings.Count(drivertest.Calls(t, "release"), "1") {
		t.Errorf("the second card is still held after %s", retained)
	}
}

// seven is a module whose kernel writes one byte of 7, with a body of that source.
type seven struct{ kernel *kernels.Kernel }

func newSeven(body string) seven {
	return seven{&kernels.Kernel{
		Name: "seven", Program: &kernels.Program{Name: "seven", Source: "KERNEL seven(GLOBAL u8 *out) {\n" + body + "\n}"},
		Go: func(call kernels.Call) error {
			call.Buffers[0][0] = 7
			return nil
		},
		Passes: func(any, kernels.Target) []kernels.Pass { return []kernels.Pass{{Entry: "seven"}} },
	}}
}

func (seven) Output(inputs []modules.Image) (modules.Image, error) { return inputs[0], nil }

func (s seven) Plan(step *modules.Step) error {
	step.Launch(s.kernel, nil, step.Output)
	return nil
}

// check runs more steps than would retire a device. They are to fall back for a cause, or with none not at all.
func (s seven) check(t *testing.T, system *baton.System, cause string) {
	t.Helper()
	pipe := pipeline(t, system, s)
	for range 5 {
		for result, err := range pipe.Stream(t.Context(), formats.Batches(&messages.Batch{Image: square, Data: make([]byte, 64*64)}), baton.WithOutput()) {
			if err != nil || result.Err != nil || result.Output.Bytes[0] != 7 {
				t.Fatal(err, result)
			}
			switch step := result.Steps[0]; {
			case cause == "" && step.Device != "opencl:0":
				t.Fatalf("%s\nran on %s: %v", s.kernel.Program.Source, step.Device, step.Fallback)
			case cause != "" && (step.Fallback == nil || !errors.Is(step.Fallback, devices.ErrCompile) || !strings.Contains(step.Fallback.Error(), cause)):
				t.Fatalf("%s\nhas the notice %v, want %q", s.kernel.Program.Source, step.Fallback, cause)
			}
		}
	}
}

func TestAKernelThatCannotCompileIsTriedOnceAndSparesItsDevice(t *testing.T) {
	for machine, lack := range map[string]string{"good": "", "no-doubles": "needs doubles, and the device lacks cl_khr_fp64"} {
		t.Run(machine, func(t *testing.T) {
			if !(drivertest.Machine{OpenCL: machine}).InChild(t) {
				return
			}
			system := start(t, baton.WithDevices("opencl:0"))
			newSeven("double x = 7; *out = x;").check(t, system, lack)
			newSeven("*out = ((double2)(7)).y;").check(t, system, lack)
			newSeven("*out = misspelt; // a double fault").check(t, system, "misspelt")
			newSeven("#ifdef cl_khr_fp64\ndouble\n#else\nfloat\n#endif\nx = 7; *out = x; // double").check(t, system, "")
			if got := drivertest.Calls(t, "build"); got != "build, build, build, build" {
				t.Errorf("four programs made the calls %s", got)
			}
		})
	}
}
