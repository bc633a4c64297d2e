package series_test

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func TestEachFrameHasItsPlaceInItsOwnFile(t *testing.T) {
	filetest.Fixtures(t, prelude+`
cbf("x_1.cbf", 1); cbf("x_2.cbf", 2)
with open("pages.edf", "wb") as f:
    for _ in range(2):
        f.write(b"{\nByteOrder = LowByteFirst ;\nDataType = UnsignedShort ;\nDim_1 = 7 ;\nDim_2 = 5 ;\nSize = 70 ;\n".ljust(510) + b"}\n" + bytes(70))
run("linked", (2, 2)).close()
with h5py.File("virtual.h5", "w") as f:
    layout = h5py.VirtualLayout((3, 5, 7), "u2")
    layout[:2], layout[2] = h5py.VirtualSource("linked_2.h5", DATA, (2, 5, 7)), h5py.VirtualSource("linked_1.h5", DATA, (2, 5, 7))[0]
    f.create_virtual_dataset(DATA, layout)
with h5py.File("parts.h5", "w") as f:
    f[DATA + "_000001"], f[DATA + "_000002"] = flat(1, 2), flat(3)
with h5py.File("channels.h5", "w") as f:
    f[DATA] = flat(1, 2, 3, 4).reshape(2, 2, 5, 7)
with h5py.File("one.h5", "w") as f:
    f[DATA] = flat(1)[0]
`)
	for names, want := range map[string]string{
		"x_1.cbf x_2.cbf":             "x_1.cbf[] x_2.cbf[]",
		"pages.edf":                   "pages.edf[0] pages.edf[1]",
		"linked_master.h5 virtual.h5": "linked_1.h5[0] linked_1.h5[1] linked_2.h5[0] linked_2.h5[1] virtual.h5[0] virtual.h5[1] virtual.h5[2]",
		"parts.h5":                    "parts.h5_000001[0] parts.h5_000001[1] parts.h5_000002[0]",
		"channels.h5":                 "channels.h5[0 0] channels.h5[0 1] channels.h5[1 0] channels.h5[1 1]",
		"one.h5":                      "one.h5[]",
	} {
		var got []string
		for source := open(t, series.Options{}, strings.Fields(names)...); ; {
			batch, err := source.Next(t.Context(), 1<<20)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil || batch.Err != nil {
				t.Fatal(err, batch)
			}
			for i := range batch.Image.Frames {
				place := batch.Image.Meta.(*frame.Meta).Place.After(i)
				got = append(got, fmt.Sprint(filepath.Base(place.File), strings.TrimPrefix(place.Dataset, "/entry/data/data"), place.Indices()))
			}
			if batch.Done != nil {
				batch.Done()
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", names, got, want)
		}
	}
}
