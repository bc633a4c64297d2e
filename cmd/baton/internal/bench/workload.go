package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// A Workload is one compressed frame with its right result, from three files: NAME.bslz4 (the
// chunk), NAME.mask (a byte a pixel) and NAME.json.
type Workload struct {
	Name   string
	stem   string
	format frame.Format
	chunk  []byte
	stats  detector.Stats
	crc32  detector.CRC32
}

// Workloads gives those of a folder, or only the named ones. Any other input gives its first frame.
func Workloads(ctx context.Context, input string, names []string) iter.Seq2[*Workload, error] {
	return func(yield func(*Workload, error) bool) {
		if len(names) == 0 {
			entries, _ := os.ReadDir(input) // what is no folder is a detector's file
			for _, entry := range entries {
				if name, ok := strings.CutSuffix(entry.Name(), ".bslz4"); ok {
					names = append(names, name)
				}
			}
		}
		if len(names) == 0 {
			yield(record(ctx, input))
		}
		for _, name := range names {
			if !yield(load(input, name)) {
				return
			}
		}
	}
}

type facts struct {
	Width, Height            int
	Type                     string
	Saturation               int64
	Masked, Error, Saturated int
	Min, Max                 int32
	Sum                      int64
	CRC32                    detector.CRC32
}

func load(folder, name string) (*Workload, error) {
	w := &Workload{Name: name, stem: filepath.Join(folder, name)}
	text, err := os.ReadFile(w.stem + ".json")
	if err != nil {
		return nil, err
	}
	var f facts
	if err := json.Unmarshal(text, &f); err != nil {
		return nil, fmt.Errorf("%s.json: %w", w.stem, err)
	}
	sample := messages.Uint8
	for sample.String() != f.Type {
		if sample++; sample == messages.Float32 {
			return nil, fmt.Errorf("%s.json: %q is no type of integer pixel", w.stem, f.Type)
		}
	}
	mask, err := os.ReadFile(w.stem + ".mask")
	if err != nil {
		return nil, err
	}
	if f.Width < 1 || len(mask) == 0 || len(mask) != f.Width*f.Height {
		return nil, fmt.Errorf("%s.mask has %d bytes, and the frame %d rows and %d columns", w.stem, len(mask), f.Height, f.Width)
	}
	w.format = frame.Format{Width: f.Width, Height: f.Height, Sample: sample, Compressed: true, Series: frame.Series{
		Name: name, Mask: frame.NewMask(f.Width, f.Height, mask), Limit: f.Saturation, Geometry: usualGeometry(f.Width, f.Height),
	}}
	w.crc32 = f.CRC32
	w.stats = detector.Stats{
		Masked: f.Masked, Error: f.Error, Saturated: f.Saturated, Valid: len(mask) - f.Masked - f.Error - f.Saturated,
		Min: f.Min, Max: f.Max, Sum: f.Sum,
	}
	w.chunk, err = os.ReadFile(w.stem + ".bslz4")
	return w, err
}

// usualGeometry serves the analysis, whose time hardly depends on it.
func usualGeometry(width, height int) frame.Geometry {
	return frame.Geometry{Wavelength: 1, Distance: 0.2, PixelX: 75e-6, PixelY: 75e-6, BeamX: float64(width) / 2, BeamY: float64(height) / 2}
}
