package sim_test

import (
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sim"
)

func TestASubjectThatOnlyMeasuresPasses(t *testing.T) {
	format := &frame.Format{Width: 2, Height: 2, Sample: messages.Uint8}
	sim.Test(t, sim.Subject{
		Graph: []modules.Module{detector.Preprocess{StatsOnly: true}},
		Input: func(number int) *messages.Batch { return format.Batch(0, []byte{1, 2, 3, byte(number)}) },
	})
}
