package bench

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pixelbaton/baton/modules"
)

// A limit is a module that launches nothing. The engine still brings its input to the device, and
// with Write clears as much memory as the int32 frames would take. It is its own value.
type limit struct{ Write bool }

func (limit) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (l limit) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	if l.Write {
		step.Zeroed(4 * int64(in.Width*in.Height*in.Frames))
	}
	step.Result(0, func([]byte) modules.Reading { return modules.Reading{Values: slices.Repeat([]any{l}, in.Frames)} })
	return nil
}

// timeReads returns the microseconds a chunk in each round, when every core reads the data file's chunks in turn.
func (f *files) timeReads(chunkBytes int, round time.Duration) (micros []float64, err error) {
	file, err := os.Open(filepath.Join(f.folder, dataFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	buffers := slices.Collect(slices.Chunk(make([]byte, chunkBytes*runtime.GOMAXPROCS(0)), chunkBytes))
	for range 1 + rounds {
		var reads atomic.Int64
		var readers errgroup.Group
		start := time.Now()
		for _, buffer := range buffers {
			readers.Go(func() (err error) {
				for first := true; err == nil && (first || time.Since(start) < round); first = false {
					_, err = file.ReadAt(buffer, reads.Add(1)%int64(f.whole.Total())*int64(chunkBytes))
				}
				return err
			})
		}
		if err := readers.Wait(); err != nil {
			return nil, err
		}
		micros = append(micros, time.Since(start).Seconds()*1e6/float64(reads.Load()))
	}
	return micros[1:], nil
}
