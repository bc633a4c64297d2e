package nxmx_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/messages"
)

func TestSoundFilesAreUnsupportedByName(t *testing.T) {
	filetest.Fixtures(t, `
a = counts((2, 6, 7))
def one(name, *args, file={}, **settings):
    with h5py.File(name, "w", **file) as f:
        f.create_dataset(DATA, *args, **settings)
for name, dtype in dict(float="f16", wide="i8", text="S3", compound="u2,u2", opaque="V2", sequence=h5py.vlen_dtype("u2")).items():
    one(name + ".h5", a.shape, dtype)
one("rgb.h5", (2, 2, 48, 64, 3), "u1")
one("external.h5", a.shape, "u2", external=[("raw.bin", 0, a.nbytes)])
one("family%d.h5", data=a, file=dict(driver="family", memb_size=2**20))
open("old.hdf", "wb").write(b"\x0e\x03\x13\x01" + bytes(999))

data_file("source.h5", a)
def virtual(name, shape, place):
    layout = h5py.VirtualLayout(shape, a.dtype)
    layout[place] = h5py.VirtualSource("source.h5", DATA, a.shape)
    with h5py.File(name, "w") as f:
        f.create_virtual_dataset(DATA, layout)
virtual("irregular.h5", (2, 9, 7), np.s_[:, [0, 1, 2, 4, 7, 8]])
virtual("reshaped.h5", (2, 7, 6), ...)
for name, filter, values in ("unknown", 40000, ()), ("zfp", 32013, ()), ("codec", 32008, (0, 4, 2, 0, 9)):
    with h5py.File(name + ".h5", "w") as f:
        direct(f, a, filter=filter, values=values).id.write_direct_chunk((1, 0, 0), a[1].tobytes(), 1)
    expect(name + ".h5", a)
run("mixed", [1, 1]).close()
one("mixed_2.h5", (1, 5, 7), "i8", data=np.ones((1, 5, 7)))
expect("reshaped.h5", a)
`)
	for file, name := range map[string]string{
		"float.h5": "float128", "wide.h5": "int64", "text.h5": "text", "compound.h5": "compound", "opaque.h5": "opaque",
		"sequence.h5": "sequences", "rgb.h5": "RGB", "external.h5": "external raw", "family0.h5": "family driver",
		"old.hdf": "HDF4", "irregular.h5": "irregular",
	} {
		_, err := nxmx.Open(t.Context(), file, nxmx.Options{})
		if filetest.Mentions(t, err, "unsupported: "+file, name); !errors.Is(err, errors.ErrUnsupported) || errors.Is(err, messages.ErrDamaged) {
			t.Errorf("%s: %v is of the wrong kind", file, err)
		}
	}
	for _, c := range []struct{ file, statuses, name string }{
		{"unknown.h5", "uo", "filter 40000"}, {"zfp.h5", "uo", "ZFP"}, {"codec.h5", "uo", "codec 9"},
		{"reshaped.h5", "uu", "reshapes"}, {"mixed_master.h5", "ou", "int64"},
	} {
		filetest.Mentions(t, read(t, c.file, c.statuses)[strings.Index(c.statuses, "u")].Err, c.name)
	}
}

func TestOldFlagsAreNoWriter(t *testing.T) {
	filetest.Fixtures(t, `
data_file("old.h5", counts((2, 5, 7)))
with open("old.h5", "r+b") as f:
    f.seek(20)
    f.write(b"\x03")
`)
	if warnings := open(t, "old.h5", nxmx.Options{}).Warnings(); len(warnings) > 0 {
		t.Errorf("got %q", warnings)
	}
}
