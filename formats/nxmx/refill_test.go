package nxmx_test

import (
	"bytes"
	"os"
	"sync"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

func TestABatchIsFilledManyTimes(t *testing.T) {
	filetest.Fixtures(t, `
with run("a", [3]):
    pass
`)
	batch, err := open(t, "a_master.h5", nxmx.Options{}).Next(t.Context(), 1<<30)
	if err != nil {
		t.Fatal(err)
	}
	defer batch.Done()
	buffers := make([][]byte, 4)
	var fills sync.WaitGroup
	for i := range buffers {
		buffers[i] = make([]byte, batch.Image.Packed)
		fills.Go(func() {
			if faults := batch.Fill(buffers[i]); faults != nil {
				t.Error(faults)
			}
		})
	}
	if fills.Wait(); !bytes.Equal(buffers[0], buffers[3]) {
		t.Error("two fills differ")
	}

	// The runs of those fills still need the index when a later one fails.
	meta := batch.Image.Meta.(*frame.Meta)
	if err := os.Truncate(meta.File, 0); err != nil {
		t.Fatal(err)
	}
	if faults := batch.Fill(buffers[0]); len(faults) != 3 || faults[2] == nil {
		t.Errorf("an empty file gave %v", faults)
	}
	for i, place := range meta.Index.Frames() {
		if place.Encoding == preprocess.Absent {
			t.Errorf("frame %d has lost its place", i)
		}
	}
}
