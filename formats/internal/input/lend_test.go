package input

import (
	"errors"
	"testing"

	"github.com/pixelbaton/baton/messages"
)

func TestDataIsReleasedOnceAndNeverUnderAFill(t *testing.T) {
	batch, released := &messages.Batch{Image: messages.Image{Frames: 2}}, 0
	Lend(batch, func([]byte) []error {
		if batch.Done(); released > 0 { // as another run of the batch would
			t.Error("the data was released under a fill")
		}
		return nil
	}, func() { released++ })
	if faults := batch.Fill(nil); faults != nil || released != 1 {
		t.Errorf("the fill gave %v, and the data was released %d times", faults, released)
	}
	faults := batch.Fill(nil)
	if batch.Done(); len(faults) != 2 || !errors.Is(faults[1], messages.ErrMissing) || released != 1 {
		t.Errorf("a late fill gave %v, and the data was released %d times", faults, released)
	}
}
