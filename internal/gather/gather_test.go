package gather_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/gather"
	"github.com/pixelbaton/baton/messages"
)

// gathered spells the groups of three that some frames of one byte make. A frame with a fault is "!".
func gathered(t *testing.T, batches []*messages.Batch) (groups string, warnings []error) {
	source := gather.New(formats.Batches(batches...), 3)
	source.Warn = func(err error) { warnings = append(warnings, err) }
	for {
		batch, err := source.Next(t.Context(), 1)
		if errors.Is(err, io.EOF) {
			return strings.TrimSpace(groups), warnings
		}
		if err != nil || batch.Err != nil {
			t.Fatal(err, batch)
		}
		buffer := make([]byte, 3*messages.FrameAlignment)
		faults := batch.Filler()(t.Context(), buffer)
		for i := range max(batch.Image.Frames, 1) {
			if faults != nil && faults[i] != nil {
				buffer[i*messages.FrameAlignment] = '!'
			}
			groups += string(buffer[i*messages.FrameAlignment])
		}
		groups += " "
	}
}

func TestFramesGroupOrTheCauseIsGiven(t *testing.T) {
	for _, c := range []struct {
		numbers       []int
		want, warning string
	}{
		{[]int{0, 1, 2, 3, 4}, "abc d!", ""},
		{[]int{0, 0, 0, 0, 0, 0, 0}, "abc d!f g", ""},
		{[]int{7, 7, 7, 7}, "abc d", ""},
		{[]int{0, 2, 4, 6}, "a b c d", "from frame 0 ends with 1 of 3 frames, as frame 2 comes next: Batch.First must"},
		{[]int{3, 2, 1}, "a b c", "as frame 2 comes next"},
		{[]int{0, 1, 2, 3, 3, 4}, "abc d !f", "from frame 3"},
	} {
		var batches []*messages.Batch
		for i, number := range c.numbers {
			picture := messages.Image{Sample: messages.Uint8, Channels: 1, Width: 1, Height: 1}
			picture.Region = picture.Bounds()
			batches = append(batches, &messages.Batch{First: number, Image: picture, Fill: func(buffer []byte) []error {
				if buffer[0] = byte('a' + i); i == 4 {
					return []error{messages.ErrDamaged}
				}
				return nil
			}})
		}
		got, warnings := gathered(t, batches)
		if got != c.want || len(warnings) != min(len(c.warning), 1) || !strings.Contains(fmt.Sprint(warnings), c.warning) {
			t.Errorf("the frames %v make %q, with the warnings %v", c.numbers, got, warnings)
		}
	}
}

func TestADetectorsSeriesStayApart(t *testing.T) {
	for _, c := range []struct {
		lengths  []int
		want     string
		warnings int
	}{{[]int{1, 4, 2}, "a bbb b cc", 0}, {[]int{1, 1, 1, 1}, "a b c d", 1}} {
		var batches []*messages.Batch
		for i, length := range c.lengths {
			format := &frame.Format{Width: 1, Height: 1, Sample: messages.Uint8, Series: frame.Series{Name: fmt.Sprint(i)}}
			for number := range length {
				batches = append(batches, format.Batch(number, []byte{byte('a' + i)}))
			}
		}
		if got, warnings := gathered(t, batches); got != c.want || len(warnings) != c.warnings {
			t.Errorf("series of %v frames make %q, with the warnings %v", c.lengths, got, warnings)
		}
	}
}
