package nxmx_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// amongKeptFiles unpacks the sample of the first layout, which is never regenerated, and runs a script there.
// It has hits_master.h5, kept from run_master.h5, and sweep_master.h5, from turning.h5, with NumPy's pixels for each.
func amongKeptFiles(t *testing.T, script string) {
	t.Helper()
	archive, _ := filepath.Abs("testdata/kept-1.tar.gz")
	filetest.Fixtures(t, fmt.Sprintf("import tarfile; tarfile.open(%q).extractall()\n", archive)+script)
}

func TestTheFirstLayoutOfKeptFramesIsReadWhole(t *testing.T) {
	amongKeptFiles(t, `for name in "run_master.h5", "run_0.h5", "run_2.h5", "turning.h5": os.remove(name)`)
	began := time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC)
	for name, want := range map[string]struct {
		statuses string
		numbers  []int
		panels   int
	}{"hits_master.h5": {"odoo", []int{0, 1, 3, 6}, 2}, "sweep_master.h5": {"oo", []int{0, 1}, 1}} {
		read(t, name, want.statuses)
		for row, f := range filetest.Drain(t, open(t, name, nxmx.Options{}), 1) { // a batch for each frame
			number, series, shot := float64(want.numbers[row]), f.Series, f.Image.Meta.(*frame.Meta).Shots[0]
			expect := func(what string, got, want float64) {
				if math.Abs(got-want) > 1e-12 {
					t.Errorf("%s, row %d: the %s is %g, want %g", name, row, what, got, want)
				}
			}
			expect("time", shot.Start.Sub(began).Seconds(), number/10)
			expect("exposure", shot.Exposure.Seconds(), 0.09)
			expect("angle", shot.Angle, 10+number/2)
			expect("turn", shot.Turn, 0.5)
			expect("limit", float64(series.Limit), 120)
			expect("sensor's thickness", series.Setup.Sensor.Thickness, 450e-6)
			expect("number of panels", float64(len(series.Setup.Panels)), float64(want.panels))
			expect("distance", series.Setup.Panels[0].Distance(), 0.05)
			if want.panels == 1 {
				expect("wavelength", series.Geometry.Wavelength, 0.98)
				expect("beam's column", series.Geometry.BeamX, 30.5)
			} else {
				expect("wavelength", series.Geometry.Wavelength, 1+number/100)
				expect("second panel's corner", math.Abs(series.Setup.Panels[1].Origin.Y), 0.001)
				expect("motor's position", shot.Motors[0].Position, number/10)
			}
			for i, masked := range filetest.MaskBytes(series.Mask) {
				if (masked == 1) != (i%64 == 11) {
					t.Fatalf("%s: the mask is wrong at pixel %d", name, i)
				}
			}
		}
	}
	if warnings := strings.Join(open(t, "hits_master.h5", nxmx.Options{}).Warnings(), "\n"); !strings.Contains(warnings, "lacks 2 frames") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestAKeptChunkIsHeldAgainstItsChecksum(t *testing.T) {
	amongKeptFiles(t, `
with h5py.File("sweep_data_000001.h5") as f:
    place = f[DATA].id.get_chunk_info(1)
with open("sweep_data_000001.h5", "r+b") as f:
    f.seek(place.byte_offset + place.size - 1), f.write(b"\x80")  # a literal, which LZ4 cannot check

# A tool that stores the frames another way copies the checksums too.
with h5py.File("repacked.h5", "w") as f, h5py.File("sweep_data_000001.h5") as kept:
    frames = np.fromfile("sweep_master.h5.raw", "i4").reshape(2, 48, 64)
    f.create_dataset(DATA, data=frames, chunks=(1, 48, 64), compression="gzip").attrs.update(kept[DATA].attrs)
    f["entry/data/crc32"] = kept["entry/data/crc32"][()]
expect("repacked.h5", frames)
`)
	filetest.Mentions(t, read(t, "sweep_master.h5", "od")[1].Err, "sweep_data_000001.h5", "checksum")
	read(t, "repacked.h5", "oo")
}

func TestKeptFramesWhoseDataFileIsGoneAreMissing(t *testing.T) {
	amongKeptFiles(t, `os.remove("hits_data_000001.h5")`)
	filetest.Mentions(t, read(t, "hits_master.h5", "mmmm")[0].Err, "hits_data_000001.h5")
}

func TestALaterLayoutOfKeptFramesIsRefused(t *testing.T) {
	amongKeptFiles(t, `
with h5py.File("later.h5", "w") as f:
    f[DATA], f.attrs["baton_kept"] = counts((1, 2, 2)), 2
`)
	_, err := nxmx.Open(t.Context(), "later.h5", nxmx.Options{})
	filetest.Mentions(t, err, "later release", "version 2")
}
