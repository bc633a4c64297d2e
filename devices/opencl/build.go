package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/devices/internal/base"
	cl "github.com/pixelbaton/baton/internal/sys/opencl"
	"github.com/pixelbaton/baton/kernels"
)

// doubleMark is what the prelude makes of a double where there are none, for the compiler to stumble on.
// So neither a comment counts as a need for them, nor code that an #ifdef leaves out.
const doubleMark = "baton_needs_doubles"

var errNoDoubles = errors.New("it needs doubles, and the device lacks cl_khr_fp64")

func (d *device) build(program *kernels.Program) (cl.Program, error) {
	options := "-w" // some compilers print their warnings
	if d.properties.ExactDivideSqrt {
		options += " -cl-fp32-correctly-rounded-divide-sqrt"
	}
	if d.properties.NVIDIA {
		options += " -D BATON_NVIDIA"
	}
	if !d.properties.Doubles {
		options += " -D BATON_NO_DOUBLES"
	}
	built, log, err := d.context.Build(base.Source(program), options)
	switch {
	case err == nil:
		return built, nil
	case strings.Contains(log, doubleMark):
		return 0, errNoDoubles
	}
	return 0, fmt.Errorf("%w\n%s", err, renumber(log, program))
}

// lasting reports whether a build failed for a cause that another try would meet too.
func lasting(err error) bool {
	return errors.Is(err, errNoDoubles) || errors.Is(err, cl.BuildFailure) || errors.Is(err, cl.NoCompiler) || errors.Is(err, cl.InvalidBuildOptions)
}

var (
	nvidiaPosition = regexp.MustCompile(`(?m)^<kernel>:\d+`)
	lineDirective  = regexp.MustCompile(`^#line (\d+)(?: "(.*)")?`)
)

// renumber gives the program's own positions in a log of NVIDIA's compiler, which ignores #line.
func renumber(log string, program *kernels.Program) string {
	lines := strings.Split(base.Heading(program)+program.Source, "\n")
	return nvidiaPosition.ReplaceAllStringFunc(log, func(position string) string {
		reported, _ := strconv.Atoi(strings.TrimPrefix(position, "<kernel>:"))
		file, line := "prelude.h", reported
		for i := range min(reported-1, len(lines)) {
			if directive := lineDirective.FindStringSubmatch(lines[i]); directive != nil {
				next, _ := strconv.Atoi(directive[1])
				file, line = cmp.Or(directive[2], file), next+reported-i-2
			}
		}
		return fmt.Sprint(file, ":", line)
	})
}
