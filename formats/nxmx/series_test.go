package nxmx_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

const detector = "/entry/instrument/detector/"

func TestLimitComesFromTheFirstOfThreePlaces(t *testing.T) {
	filetest.Fixtures(t, `
cutoff = "countrate_correction_count_cutoff"
places = [(D + "saturation_value", 100), (DS + cutoff, [200.0]), (DS + "detectorModule_000/" + cutoff, np.uint32(300))]
for i in range(4):
    with run("abcd"[i], [1]) as f:
        for path, value in places[i:]:
            f[path] = value
`)
	for file, want := range map[string]frame.Series{
		"a": {Limit: 100, LimitFrom: detector + "saturation_value"},
		"b": {Limit: 200, LimitFrom: detector + "detectorSpecific/countrate_correction_count_cutoff"},
		"c": {Limit: 300, LimitFrom: detector + "detectorSpecific/detectorModule_000/countrate_correction_count_cutoff"},
		"d": {},
	} {
		want.Name = file + "_master.h5"
		if got := *open(t, want.Name, nxmx.Options{}).Channels()[0]; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestMasks(t *testing.T) {
	filetest.Fixtures(t, `
shape = (3, 130, 257)
bits = (rng.random(shape) < 0.01) << rng.integers(0, 32, shape).astype("u4")
m, rejected = bits[0].astype("u4"), (bits & 0xFFFF != 0).astype("u1")
def case(stem, want, *masks, path=D + "pixel_mask", **settings):
    with run(stem, [3], shape=shape[1:]) as f:
        for i, mask in enumerate(masks):
            f.create_dataset(path + (f"_{i}" if i else ""), data=mask, **settings)
    expect(stem, np.broadcast_to(want, shape))
case("plain", rejected[0], m, path=DS + "pixel_mask")
case("gzip", rejected[0], m, chunks=m.shape, compression="gzip")
case("tiles", rejected[0], m.astype(">i8"), chunks=(16, 16), compression="gzip", shuffle=True)
case("gzip_tiles", rejected[0], m, chunks=(7, 50), compression="gzip")
case("plain_tiles", rejected[0], m, chunks=(7, 50))
case("beyond", rejected[0], m, chunks=(200, 300), maxshape=(None, None), compression="gzip")
case("float", rejected[0], np.where(rejected[0], 0.5, -0.0))
case("boolean", rejected[0], rejected[0] != 0)
case("several", rejected[0] | rejected[1], m, bits[1])
case("each_frame", rejected, bits)
with run("sparse", [3], shape=shape[1:]) as f:
    f.create_dataset(D + "pixel_mask", m.shape, "u1", chunks=(16, 16))[:20] = rejected[0, :20]
    expect("sparse", np.broadcast_to(f[D + "pixel_mask"][...], shape))
case("spoilt", rejected[0], m, chunks=m.shape, compression="gzip")
with h5py.File("spoilt_master.h5", "r+") as f:
    data = f[D + "pixel_mask"].id
    data.write_direct_chunk((0, 0), data.read_direct_chunk((0, 0))[1][:-2] + b"no")
`)
	for _, stem := range []string{"plain", "gzip", "tiles", "gzip_tiles", "plain_tiles", "beyond", "float", "boolean", "several", "each_frame", "sparse"} {
		var got []byte
		frames := read(t, stem+"_master.h5", "ooo")
		for _, f := range frames {
			got = append(got, filetest.MaskBytes(f.Series.Mask)...)
		}
		if want, _ := os.ReadFile(stem + ".raw"); !bytes.Equal(got, want) || !strings.HasPrefix(frames[0].Series.MaskFrom, detector) {
			t.Errorf("%s: the mask from %q differs from NumPy's", stem, frames[0].Series.MaskFrom)
		}
	}
	_, err := nxmx.Open(t.Context(), "spoilt_master.h5", nxmx.Options{})
	filetest.Mentions(t, err, "checksum", "--mask")

	own := frame.NewMask(257, 130, make([]bool, 257*130))
	if got := open(t, "spoilt_master.h5", nxmx.Options{Mask: own, MaskFrom: "own.npy"}).Channels()[0]; got.Mask != own || got.MaskFrom != "own.npy" {
		t.Errorf("got %+v", got)
	}
	_, err = nxmx.Open(t.Context(), "plain_master.h5", nxmx.Options{Mask: frame.NewMask(130, 257, make([]bool, 257*130))})
	filetest.Mentions(t, err, "(257, 130)", "(130, 257)", "transposed")
}

func TestChannelsTakeTurns(t *testing.T) {
	filetest.Fixtures(t, `
a = counts((3, 2, 5, 7))
layout = h5py.VirtualLayout(a.shape, a.dtype)
with h5py.File("run.h5", "w") as f:
    for i, name in enumerate(["threshold_1", "threshold_2"]):
        data_file(name + ".h5", a[:, i])
        layout[:, i] = h5py.VirtualSource(name + ".h5", DATA, (3, 5, 7))
        f[D + name + "_channel/pixel_mask"] = np.arange(35).reshape(5, 7) == i
    f.create_virtual_dataset(DATA, layout)
    f["entry/data/channel"] = ["threshold_1", "threshold_2"]
expect("run.h5", a)
`)
	frames := filetest.Drain(t, open(t, "run.h5", nxmx.Options{}), 1<<20)
	for i, f := range frames {
		if f.Number != i/2 || !f.Chunk || f.Series.Channel != "threshold_"+"12"[i%2:][:1] || bytes.IndexByte(filetest.MaskBytes(f.Series.Mask), 1) != i%2 {
			t.Errorf("result %d is frame %d of %+v, with error %v", i, f.Number, f.Series, f.Err)
		}
		frames[i].Number = i
	}
	if filetest.Compare(t, frames, 0, "run.h5"); len(frames) != 6 {
		t.Errorf("got %d results, want 6", len(frames))
	}
}
