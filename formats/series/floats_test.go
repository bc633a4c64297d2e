package series_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/messages"
)

func TestImagesOfFloatsArriveAsFloat32(t *testing.T) {
	filetest.Fixtures(t, `
np.seterr(all="ignore")
a = rng.normal(0, 1000, (5, 7))
a[2, :4] = np.nan, -np.inf, 1e300, 1e-300
expect("want", a.astype("f4"))
for i, (dtype, kind, order) in enumerate([("<f4", "Float", "Low"), (">f4", "Float", "High"), ("<f8", "Double", "Low"), (">f8", "Double", "High")]):
    header = f"{{\nByteOrder = {order}ByteFirst ;\nDataType = {kind}Value ;\nDim_1 = 7 ;\nDim_2 = 5 ;\nDummy = -5 ;\n}}\n"
    open(f"a_{i}.edf", "wb").write(header.encode() + a.astype(dtype).tobytes())
`)
	want, _ := os.ReadFile("want.raw")
	frames := filetest.Drain(t, open(t, series.Options{}, "a_#.edf"), 1)
	if got := filetest.Statuses(frames); got != "oooo" {
		t.Fatal(got)
	}
	for _, f := range frames {
		if f.Image.Sample != messages.Float32 || !bytes.Equal(f.Pixels, want) || f.Series.Dummy.Value != -5 {
			t.Errorf("frame %d, of %v with the dummy %v, differs from NumPy's", f.Number, f.Image.Sample, f.Series.Dummy)
		}
	}
}
