package nxmx_test

import (
	"path/filepath"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/messages"
)

func TestFloatsOfEveryLayoutEqualNumPysFloat32(t *testing.T) {
	filetest.Fixtures(t, `
np.seterr(all="ignore")
wide = rng.normal(0, 1000, (3, 10, 13))
wide[1, 2, :6] = np.nan, np.inf, -np.inf, 1e300, -1e300, 1e-300
def case(name, frames):
    expect(name + ".h5", frames.astype("f4"))
    return h5py.File(name + ".h5", "w")
for dtype in "f2", ">f2", "f4", ">f4", "f8", ">f8":
    a = wide.astype(dtype)
    for name, settings in dict(plain={}, tiles=dict(chunks=(2, 4, 5)), gzip=dict(compression="gzip", shuffle=True, fletcher32=True),
                               lzf=dict(compression="lzf")).items():
        with case(name + dtype, a) as f:
            f.create_dataset(DATA, data=a, **settings)
    with case("bitshuffle" + dtype, a) as f:
        direct(f, a)
    with case("zstd" + dtype, a) as f:
        direct(f, a, lambda frame: zstd(frame.tobytes()), 32015, ())
    with case("virtual" + dtype, a) as f:
        layout = h5py.VirtualLayout(a.shape, "f4")
        for rows in slice(4), slice(4, None):
            layout[:, rows] = h5py.VirtualSource(f"gzip{dtype}.h5", DATA, a.shape)[:, rows]
        f.create_virtual_dataset(DATA, layout, fillvalue=np.nan)
whole = rng.integers(-200, 200, wide.shape) / 4
with case("short_mantissa", whole) as f:
    kind = h5py.h5t.IEEE_F32BE.copy()
    kind.set_fields(19, 13, 6, 0, 13), kind.set_precision(20), kind.set_ebias(31), kind.set_size(4)
    h5py.Dataset(h5py.h5d.create(f.id, b"data", kind, h5py.h5s.create_simple(whole.shape)))[...] = whole
`)
	names, _ := filepath.Glob("*.h5")
	for _, name := range names {
		first := read(t, name, "ooo")[0]
		if first.Image.Sample != messages.Float32 || len(first.Pixels) != 4*10*13 || first.Chunk != (name == "bitshufflef4.h5") {
			t.Errorf("%s gives %d bytes of %v, compressed: %t", name, len(first.Pixels), first.Image.Sample, first.Chunk)
		}
	}
}

func TestFloatsThatWereNeverWrittenAreMissing(t *testing.T) {
	t.Chdir(t.TempDir())
	step := filetest.Writer(t, `
a = rng.normal(0, 1, (3, 5, 7))
for name, dtype, fill in ("nan.h5", "f4", np.nan), ("negative.h5", ">f8", -1), ("zero.h5", "f4", 0):
    expect(name, a.astype("f4"))
    f = globals()[name] = h5py.File(name, "w", libver="latest")
    data = f.create_dataset(DATA, a.shape, dtype, chunks=a.shape, fillvalue=fill)
    f.swmr_mode = True
    data[:2] = a[:2]
    f.flush()
pause()
`)
	defer step()
	for _, name := range []string{"nan.h5", "negative.h5", "zero.h5"} {
		read(t, name, "oom")
	}
}

func TestOnlyFloatsHaveADummy(t *testing.T) {
	filetest.Fixtures(t, `
def one(name, dtype, fields={}, **attributes):
    with h5py.File(name + ".h5", "w") as f:
        f.create_dataset(DATA, data=np.ones((1, 5, 7), dtype)).attrs.update(attributes)
        f.update(fields)
one("pyfai", "f4", dummy=-2, delta_dummy=1.5)
one("netcdf", "f8", _FillValue=-9999.0)
one("nan", "f8", _FillValue=np.nan)
one("lima", "f4", {D + "header/Dummy": "-10"})
one("integers", "i4", dummy=-2)
`)
	for name, want := range map[string]frame.Dummy{
		"pyfai": {Set: true, Value: -2, Tolerance: 1.5}, "netcdf": {Set: true, Value: -9999}, "lima": {Set: true, Value: -10, Tolerance: 0.1}, "nan": {}, "integers": {},
	} {
		if got := open(t, name+".h5", nxmx.Options{}).Channels()[0].Dummy; got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
