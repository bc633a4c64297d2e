package cuda

import (
	"errors"
	"sync"

	"github.com/pixelbaton/baton/devices/internal/base"
	cu "github.com/pixelbaton/baton/internal/sys/cuda"
	"github.com/pixelbaton/baton/internal/sys/nvrtc"
	"github.com/pixelbaton/baton/kernels"
)

var loadCompiler = sync.OnceValues(func() (*nvrtc.Compiler, error) {
	major, err := cu.MajorVersion()
	if err != nil {
		return nil, err
	}
	return nvrtc.Open(major)
})

func (d *device) load(program *kernels.Program) (module cu.Module, err error) {
	image, err := d.image(program)
	if err != nil {
		return 0, err
	}
	err = d.context.Do(func(t *cu.Thread) error {
		module, err = t.Load(image)
		return err
	})
	return module, err
}

// lasting reports whether a load failed for a cause that another try would meet too.
func lasting(err error) bool {
	result, ok := errors.AsType[cu.Result](err)
	return !ok || result != cu.OutOfMemory && !result.Sticky()
}

func (d *device) image(program *kernels.Program) (string, error) {
	if program.PTX != "" {
		return program.PTX, nil
	}
	compiler, err := loadCompiler()
	if err != nil {
		return "", err
	}
	return compiler.Compile(base.Source(program), d.card.Capability)
}
