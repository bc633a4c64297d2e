package crystfel

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

var sampleCell = symmetry.Cell{A: 80, B: 80, C: 40, Alpha: 90, Beta: 90, Gamma: 120}

// sampleChunks have numbers that a stream holds exactly, but for the basis and the wavelength.
func sampleChunks() []*Chunk {
	return []*Chunk{
		{File: "run 1/x_0001.cbf", Event: "//", Serial: 1, Wavelength: 1.25},
		{
			File: "run_data_000002.h5", Event: "//7", Serial: 108, Hit: true, Wavelength: 1,
			Peaks: []Peak{{X: 10.25, Y: 20.5, Resolution: 2.5, Intensity: 300}, {X: 99.75, Y: 150, Intensity: 123456789012}},
			Crystals: []Crystal{
				{
					Basis: sampleCell.Basis(), Centring: 'R', ProfileRadius: 0.0005, Resolution: 2, Shift: geometry.Vector{X: 0.25e-3, Y: -0.5e-3, Z: 1e-3},
					Reflections: []Reflection{
						{HKL: symmetry.Miller{-12, 0, 1003}, Intensity: -0.25, Sigma: 4.5, Peak: 3, Background: 0.75, X: 5.5, Y: 199.5},
						{HKL: symmetry.Miller{1, 2, 3}, Intensity: 1 << 30, Sigma: 1 << 15, Peak: 1 << 28, X: 50, Y: 4},
					},
				},
				{Basis: symmetry.Basis{{0, 80, 0}, {0, 0, 80}, {40, 0, 0}}, Centring: 'R'},
			},
		},
	}
}

func written(t testing.TB, chunks ...*Chunk) string {
	panel := geometry.FlatPanel{Width: 100, Height: 100, Origin: geometry.Vector{X: 0.005, Y: 0.01, Z: 0.125}, Fast: geometry.Vector{X: -1e-4}, Slow: geometry.Vector{Y: -1e-4}}
	lower := panel
	lower.Row, lower.Origin.Y = 100, -0.001
	group, err := symmetry.GroupOf("R32", sampleCell)
	var text strings.Builder
	w := NewStreamWriter(&text)
	err = errors.Join(err, w.WriteHeader(Header{
		Program: "Baton", Command: "baton frames", Data: "/entry/data/data", Leading: 1, Saturation: 1000, Cell: sampleCell, Group: group,
		Setup: &geometry.Setup{Panels: []geometry.FlatPanel{panel, lower}, Beam: geometry.Beam{Wavelength: 1}},
	}))
	for _, chunk := range chunks {
		err = errors.Join(err, w.Write(chunk))
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func kept(t testing.TB) string {
	text, err := os.ReadFile("testdata/baton.stream")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readText(text string) (chunks []*Chunk, warnings string, err error) {
	r, err := newStreamReader(strings.NewReader(text), "x.stream")
	if err != nil {
		return nil, "", err
	}
	for {
		chunk, err := r.Next()
		if errors.Is(err, io.EOF) {
			return chunks, strings.Join(r.Warnings(), "\n"), nil
		} else if err != nil {
			return chunks, "", err
		}
		chunks = append(chunks, chunk)
	}
}

func zipped(text string) string {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, _ = io.WriteString(w, text) // a buffer does not fail
	_ = w.Close()
	return data.String()
}

func TestTheLayoutDoesNotChange(t *testing.T) {
	if got := written(t, sampleChunks()...); got != kept(t) {
		t.Errorf("testdata/baton.stream differs from:\n%s", got)
	}
}

func TestEveryFormOfAStreamReadsAlike(t *testing.T) {
	text := kept(t)
	for name, form := range map[string]string{
		"plain": text + text, "gzip": zipped(text) + zipped(text), "CRLF": strings.ReplaceAll(text+text, "\n", "\r\n"),
		"no last newline": strings.TrimSpace(text + text), "other notes": strings.ReplaceAll(text+text, "hit =", "header/float/x = 1\nhit ="),
	} {
		got, warnings, err := readText(form)
		want := append(sampleChunks(), sampleChunks()...)
		if err != nil || warnings != "" || len(got) != len(want) {
			t.Fatalf("%s: %d chunks, %q, %v", name, len(got), warnings, err)
		}
		for i, chunk := range got {
			off := math.Abs(chunk.Wavelength-want[i].Wavelength) * 1e5
			chunk.Wavelength = want[i].Wavelength
			for j := range min(len(chunk.Crystals), len(want[i].Crystals)) {
				for k := range 9 {
					off = max(off, math.Abs(chunk.Crystals[j].Basis[k/3][k%3]-want[i].Crystals[j].Basis[k/3][k%3]))
				}
				chunk.Crystals[j].Basis = want[i].Crystals[j].Basis
			}
			if off > 1e-4 || !reflect.DeepEqual(chunk, want[i]) {
				t.Errorf("%s: off by %g; got %+v, want %+v", name, off, chunk, want[i])
			}
		}
	}
	r, err := OpenStream("testdata/baton.stream")
	if err != nil {
		t.Fatal(err)
	}
	if cell, lattice := r.Cell(); cell != sampleCell || lattice != "H32" || r.Close() != nil {
		t.Errorf("the header has %v and %s", cell, lattice)
	}
}

func TestAStreamCutAnywhereGivesItsWholeChunks(t *testing.T) {
	text := kept(t)
	for size := len(streamStart + "2.3\n"); size < len(text); size += 7 {
		part := text[:size]
		whole, inChunk := strings.Count(part, chunkEnd), strings.Count(part, chunkStart) > strings.Count(part, chunkEnd)
		got, warnings, err := readText(part)
		if err != nil || len(got) != whole || inChunk && !strings.Contains(warnings, "x.stream is cut short at line") {
			t.Fatalf("%d bytes: %d chunks, %q, %v", size, len(got), warnings, err)
		}
		if strings.HasSuffix(part, chunkEnd) {
			continue
		}
		if got, warnings, err = readText(part + text); err != nil || len(got) != whole+2 || inChunk && warnings == "" {
			t.Fatalf("%d bytes and another stream: %d chunks, %q, %v", size, len(got), warnings, err)
		}
	}
	data := zipped(text) + zipped(text)
	if got, warnings, err := readText(data[:len(data)-30]); err != nil || len(got) != 3 || warnings == "" {
		t.Errorf("gzip: %d chunks, %q, %v", len(got), warnings, err)
	}
}

func TestDamageNamesItsFileAndLine(t *testing.T) {
	text := kept(t)
	for _, c := range []struct{ old, damaged, at, cause string }{
		{"4.50", "4.x0", "4.50", "want 9 numbers"},
		{" 1003 ", " 10.5 ", " 1003 ", "index 10.5"},
		{" 1003 ", " 1e99 ", " 1003 ", "index 1e+99"},
		{"10.25", "\x00\x00", "10.25", "want 4 numbers"},
		{"number: 108", "number: x", "number: 108", "serial number"},
		{"bstar = ", "bstar = x", "bstar", "bstar is"},
		{"cstar", "dstar", crystalEnd, "no astar, bstar and cstar"},
		{crystalStart, "", listStart, "outside any crystal"},
		{listEnd, "", listEnd, "want 9 numbers"},
		{chunkStart, "", chunkEnd, "outside any chunk"},
		{"hit = 1", strings.Repeat("x", maxLineBytes), "hit = 1", "longer than the limit"},
		{"format 2.3", "format 3.0", "format", "only format 2"},
	} {
		_, _, err := readText(strings.Replace(text, c.old, c.damaged, 1))
		place := fmt.Sprintf("x.stream: line %d: ", strings.Count(text[:strings.Index(text, c.at)], "\n")+1)
		if err == nil || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%v, want %s%s", err, place, c.cause)
		}
	}
	for form, cause := range map[string]string{
		"": "no CrystFEL stream", "\x89HDF": "no CrystFEL stream", "\x1f\x8bjunk": "x.stream",
		strings.ReplaceAll(text, "photon_energy", "x"): "no photon_energy_eV",
	} {
		if _, _, err := readText(form); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v, want %s", err, cause)
		}
	}
}

func TestNoNameBreaksAStream(t *testing.T) {
	for name, want := range map[string]string{
		"a\n" + chunkEnd + "\r.cbf": `a\n` + chunkEnd + `\r.cbf`, "über\xff.cbf": "über\xff.cbf", streamStart + "2.3": streamStart + "2.3",
	} {
		got, warnings, err := readText(written(t, &Chunk{File: name, Event: "//", Wavelength: 1}))
		if err != nil || warnings != "" || len(got) != 1 || got[0].File != want {
			t.Errorf("%q: %+v, %q, %v", name, got, warnings, err)
		}
	}
}

func TestNumbersAreSpeltAndReadAsCDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		value, decimals := random.NormFloat64()*math.Pow(10, float64(random.IntN(13)-4)), random.IntN(3)
		want := fmt.Sprintf("%7.*f ", decimals, value)
		var back [1]float64
		var wantBack float64
		_, err := fmt.Sscan(want, &wantBack)
		if got := appendColumn(nil, value, 7, decimals); string(got) != want || !parseNumbers(got, back[:]) || back[0] != wantBack || err != nil {
			t.Fatalf("%v is %q and then %v, want %q", value, got, back, want)
		}
	}
}

func TestCrystFELsOwnStream(t *testing.T) {
	r, err := OpenStream(corpus.Path(t, "crystals/thaumatin/crystfel.stream.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	if cell, lattice := r.Cell(); cell.C != 150 || lattice != "P422" {
		t.Errorf("the header has %v and %s", cell, lattice)
	}
	for _, want := range [][3]int{{2, 1522, 2809}, {8, 1376, 2881}} {
		chunk, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		c := chunk.Crystals[0]
		if got := [3]int{int(chunk.Serial), len(chunk.Peaks), len(c.Reflections)}; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		// In NeXus's axes the columns of this detector run against x, and its rows against y.
		for _, reflection := range c.Reflections {
			hkl := reflection.HKL
			q := symmetry.Basis{{float64(hkl[0]), float64(hkl[1]), float64(hkl[2])}}.Times(c.Basis.Reciprocal())[0]
			pixels := 0.351 * 5813.953 / (q[2] + 1/chunk.Wavelength)
			if off := math.Hypot(1261.61-q[0]*pixels-float64(reflection.X), 1306.96-q[1]*pixels-float64(reflection.Y)); off > 3 {
				t.Fatalf("%+v is %g pixels from its prediction", reflection, off)
			}
		}
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) || r.Warnings() != nil {
		t.Errorf("%v, %v", err, r.Warnings())
	}
}

func FuzzReadStream(f *testing.F) {
	f.Add(kept(f))
	f.Add(zipped(kept(f)))
	f.Fuzz(func(t *testing.T, text string) {
		chunks, _, err := readText(text)
		if err != nil && !strings.HasPrefix(err.Error(), "x.stream") {
			t.Errorf("%v does not name the file", err)
		}
		for _, chunk := range chunks {
			for _, c := range chunk.Crystals {
				if volume := c.Basis.Volume(); !(math.Abs(volume) > 0) || math.IsInf(volume, 0) || !(chunk.Wavelength > 0) {
					t.Errorf("a crystal of %g Å³ at %g Å", volume, chunk.Wavelength)
				}
			}
		}
	})
}

func BenchmarkStream(b *testing.B) {
	chunk := sampleChunks()[1]
	for i := range int32(1000) {
		chunk.Crystals[1].Reflections = append(chunk.Crystals[1].Reflections, Reflection{symmetry.Miller{i % 30, -i % 20, 7}, float32(i) / 3, 5.25, 12, 1.5, 50, 50})
	}
	text := written(b, chunk)
	b.Run("write", func(b *testing.B) {
		w := StreamWriter{out: io.Discard, setup: &geometry.Setup{Panels: []geometry.FlatPanel{{Width: 100, Height: 200}}}}
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			_ = w.Write(chunk)
		}
	})
	b.Run("read", func(b *testing.B) {
		many := strings.Repeat(text, 100)
		b.SetBytes(int64(len(many)))
		for b.Loop() {
			_, _, _ = readText(many)
		}
	})
}
