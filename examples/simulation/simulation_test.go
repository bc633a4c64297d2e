// This test puts a pipeline under the simulator: seeded budgets, faults, aborts and orders of messages.
package simulation_test

import (
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sim"
)

func TestMyPipeline(t *testing.T) {
	format := frame.Format{Width: 32, Height: 24, Sample: messages.Uint8}
	sim.Test(t, sim.Subject{
		Graph: []modules.Module{detector.Preprocess{Saturation: 200}, detector.Spots{}, detector.Checksum{}},
		Input: func(number int) *messages.Batch {
			pixels := make([]byte, format.Width*format.Height)
			for i := range pixels {
				pixels[i] = byte(i * (number + 3) % 5)
			}
			pixels[400], pixels[401], pixels[432] = 150, 120, 100
			return format.Batch(0, pixels)
		},
	})
}
