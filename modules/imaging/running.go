package imaging

import (
	"fmt"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/running"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Mean gives for each frame the mean of its series so far, as float32. The last frame's is that of the series.
type Mean struct{ past past }

// Maximum gives for each frame the greatest of each sample in its series so far. NaN counts as the least.
type Maximum struct{ past past }

// Background gives a mean that forgets, as float32. It starts as the first frame, and moves towards each
// later one. It passes over a sample that is not finite.
type Background struct {
	Rate float64 `toml:"rate" help:"The share of its difference from each frame by which it moves." min:"0.000001" max:"1" default:"0.05"`

	past past
}

// A past counts the frames that a state holds, and says what they are like.
type past struct {
	frames int
	kind   string
}

func ordered() modules.Traits {
	traits := whole()
	traits.Ordered, traits.Reusable = true, false
	return traits
}

func inFloats(picture modules.Image, err error) (modules.Image, error) {
	picture.Sample = messages.Float32
	return picture, err
}

// plan folds a batch into the state, unless its frames are unlike the earlier ones.
func (p past) plan(step *modules.Step, fold running.Fold, rate float64, next func(past) modules.Module) error {
	in := step.Inputs[0]
	kind := fmt.Sprintf("%d×%d×%d %v", in.Width, in.Height, in.Channels, in.Sample)
	if p.frames > 0 && kind != p.kind {
		return fmt.Errorf("the picture is %s, and those before it %s", kind, p.kind)
	}
	successor := next(past{fold.Plan(step, p.frames, rate), kind})
	step.Result(0, func([]byte) modules.Reading { return modules.Reading{Next: successor} })
	return nil
}

// Traits implements a module's optional method.
func (Mean) Traits() modules.Traits { return ordered() }

// Conclude implements [modules.Concluder], so that each series starts afresh.
func (Mean) Conclude([]byte) any { return nil }

// Output implements [modules.Module].
func (m Mean) Output(inputs []modules.Image) (modules.Image, error) {
	return inFloats(plain.Like(m, inputs, 1))
}

// Plan implements [modules.Module].
func (m Mean) Plan(step *modules.Step) error {
	return m.past.plan(step, running.Mean, 0, func(p past) modules.Module { return Mean{p} })
}

// Traits implements a module's optional method.
func (Maximum) Traits() modules.Traits { return ordered() }

// Conclude implements [modules.Concluder], so that each series starts afresh.
func (Maximum) Conclude([]byte) any { return nil }

// Output implements [modules.Module].
func (m Maximum) Output(inputs []modules.Image) (modules.Image, error) {
	return plain.Like(m, inputs, 1)
}

// Plan implements [modules.Module].
func (m Maximum) Plan(step *modules.Step) error {
	return m.past.plan(step, running.Maximum, 0, func(p past) modules.Module { return Maximum{p} })
}

// Traits implements a module's optional method.
func (Background) Traits() modules.Traits { return ordered() }

// Conclude implements [modules.Concluder], so that each series starts afresh.
func (Background) Conclude([]byte) any { return nil }

// Output implements [modules.Module].
func (b Background) Output(inputs []modules.Image) (modules.Image, error) {
	return inFloats(plain.Like(b, inputs, 1))
}

// Plan implements [modules.Module].
func (b Background) Plan(step *modules.Step) error {
	return b.past.plan(step, running.Background, modules.WithDefaults(b).Rate, func(p past) modules.Module { return Background{b.Rate, p} })
}
