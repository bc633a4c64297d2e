package overload

import (
	"errors"
	"image"
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
	files "github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/workers"
)

func TestHotPixelsAreFoundThroughAWorker(t *testing.T) {
	s := newSeries(t)
	t.Chdir(t.TempDir())
	file, err := h5file.Create("run.h5")
	if err != nil {
		t.Skip(err)
	}
	file.Group("/entry", "NXentry")
	file.Group("/entry/data", "NXdata")
	pixels := slices.Repeat([]int32{2}, width*height)
	paintHot(pixels)
	pixels = slices.Repeat(pixels, 12)
	pixels[7000] = 850
	file.Table("/entry/data/data", h5file.Shape{Element: int32(0), Row: []uint64{height, width}, ChunkRows: 1}).Append(12, pixels)
	s.check(file.Close())
	source, err := files.Open(t.Context(), []string{"run.h5"}, files.Options{})
	s.check(err)
	system, err := baton.Start(baton.WithDevices("cpu"))
	s.check(err)
	server, err := workers.Serve(system, workers.Options{Listen: "127.0.0.1:0"})
	s.check(err)
	defer func() {
		server.Close()
		s.check(errors.Join(system.Close(), source.Close()))
	}()

	pool := workers.Pool{Addresses: []string{server.Address()}}
	for result, err := range pool.Stream(t.Context(), source, detector.Preprocess{Saturation: limit}, detector.Spots{}, Module()) {
		s.check(err)
		s.Add(Frame{Result: result, Limit: limit, Size: image.Pt(width, height)})
	}
	s.wantHot([2]int{500, 12}, [2]int{3000, 12}, [2]int{9000, 12})
	s.wantTotal(nearText(0))
}
