package opencl

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/devices/internal/shell"
	cl "github.com/pixelbaton/baton/internal/sys/opencl"
	"github.com/pixelbaton/baton/kernels"
)

func (d *device) build(program *kernels.Program) (cl.Program, error) {
	options := "-w" // some compilers print their warnings
	if d.properties.ExactDivideSqrt {
		options += " -cl-fp32-correctly-rounded-divide-sqrt"
	}
	if d.properties.NVIDIA {
		options += " -D BATON_NVIDIA"
	}
	built, log, err := d.context.Build(shell.Source(program), options)
	if err != nil {
		return 0, fmt.Errorf("%w\n%s", err, renumber(log, program))
	}
	return built, nil
}

var nvidiaPosition = regexp.MustCompile(`(?m)^<kernel>:\d+`)

// renumber gives the program's own positions in a log of NVIDIA's compiler, which ignores #line.
func renumber(log string, program *kernels.Program) string {
	before := strings.Count(shell.Heading(program), "\n")
	return nvidiaPosition.ReplaceAllStringFunc(log, func(position string) string {
		line, _ := strconv.Atoi(strings.TrimPrefix(position, "<kernel>:"))
		if line <= before {
			return fmt.Sprint("prelude.h:", line)
		}
		return fmt.Sprint(program.Name, ":", line-before)
	})
}
