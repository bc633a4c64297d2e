package main

import (
	"bytes"
	"compress/gzip"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

func mergeLine(t *testing.T, line string) *launch {
	return launchBaton(t, append([]string{"merge"}, strings.Fields(line)...)...)
}

func bytesOfFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	mustSucceed(t, err)
	return content
}

func zipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err := zipper.Write([]byte(text))
	mustSucceed(t, err)
	mustSucceed(t, zipper.Close())
	return packed.String()
}

// mergedIn returns a column of a file by its reflections.
func mergedIn(t *testing.T, path, label string) map[symmetry.Miller]float64 {
	t.Helper()
	file, err := mtz.ReadFile(path)
	mustSucceed(t, err)
	values := map[symmetry.Miller]float64{}
	for i, value := range file.Columns[slices.IndexFunc(file.Columns, func(c mtz.Column) bool { return c.Label == label })].Values {
		values[file.HKL[i]] = float64(value)
	}
	return values
}

// writeCrystals writes a stream of P422 crystals in a horizontally polarised beam, of which every third has
// other intensities. It returns both kinds.
func writeCrystals(t *testing.T, path string, frames int, seed uint64) (usual, third func(symmetry.Miller) float64) {
	cell := symmetry.Cell{A: 30, B: 30, C: 24, Alpha: 90, Beta: 90, Gamma: 90}
	group, _ := symmetry.GroupOf("P422", cell)
	unique := func(hkl symmetry.Miller) symmetry.Miller { asu, _ := group.Unique(hkl); return asu }
	usual, other := stills.Wilson(cell, unique, 3000, 5, 1), stills.Wilson(cell, unique, 3000, 5, 2)
	third = func(hkl symmetry.Miller) float64 { return 0.7*usual(hkl) + 0.3*other(hkl) }
	e := stills.Experiment{Cell: cell, Setup: stills.Square(1000, 2e-4, 0.06, 1.5, 0), Resolution: 2, Mosaic: 0.1, DomainSize: 800, Polarisation: 1, ScaleSpread: 0.5}
	var text bytes.Buffer
	writer, random := crystfel.NewStreamWriter(&text), rand.New(rand.NewPCG(seed, 1))
	mustSucceed(t, writer.WriteHeader(crystfel.Header{Program: "a test", Setup: e.Setup, Cell: cell, Group: group}))
	for frame := range frames {
		if e.Intensity = usual; frame%3 == 2 {
			e.Intensity = third
		}
		made := e.Crystal(random)
		c := crystfel.Crystal{Basis: made.Basis, Centring: 'P'}
		for _, r := range made.Reflections {
			sigma := math.Sqrt(r.Counts + 10)
			c.Reflections = append(c.Reflections, crystfel.Reflection{
				HKL: r.HKL, Intensity: float32(r.Counts + sigma*random.NormFloat64()), Sigma: float32(sigma), X: float32(r.X), Y: float32(r.Y),
			})
		}
		mustSucceed(t, writer.Write(&crystfel.Chunk{File: "run.h5", Event: "//", Serial: int64(frame + 1), Wavelength: 1.5, Crystals: []crystfel.Crystal{c}}))
	}
	mustSucceed(t, os.WriteFile(path, text.Bytes(), 0o666))
	return usual, third
}

func correlationWith(merged map[symmetry.Miller]float64, truth func(symmetry.Miller) float64) float64 {
	var got, want []float64
	for hkl, value := range merged {
		got, want = append(got, value), append(want, truth(hkl))
	}
	return stat.Correlation(got, want, nil)
}

func TestStreamsJoinAndTheirGroupsStayApart(t *testing.T) {
	t.Chdir(t.TempDir())
	dark, light := writeCrystals(t, "a.stream", 90, 1)
	writeCrystals(t, "b.stream", 60, 2)
	writeTexts(t, map[string]string{"b.stream.gz": zipped(t, string(bytesOfFile(t, "b.stream")))})

	const line = "a.stream b.stream.gz --space-group 89 --merge-groups dark,dark,light --merge run.mtz"
	mergeLine(t, line).ends(exitDone, "dark: 100 crystals in P 4 2 2", "light: 50 crystals", "CC½", "Rsplit", "run_light.mtz")
	right := correlationWith(mergedIn(t, "run_dark.mtz", "IMEAN"), dark)
	if other := correlationWith(mergedIn(t, "run_light.mtz", "IMEAN"), light); min(right, other) < 0.985 {
		t.Errorf("the dark correlates %.3f with its truth, and the light %.3f", right, other)
	}
	mergeLine(t, line+" --polarisation=-1").ends(exitDone)
	if wrong := correlationWith(mergedIn(t, "run_dark.mtz", "IMEAN"), dark); 1-wrong < 3*(1-right) {
		t.Errorf("the wrong polarisation gives %.3f, and the right one %.3f", wrong, right)
	}
	mergeLine(t, "b.stream b.stream.gz --space-group 89 --out twice.mtz --merge-reference run_dark.mtz").ends(exitDone, "repeat at least 60 crystals", "likeness")
}

func TestMergingARunsResultsGivesWhatItsMergeGave(t *testing.T) {
	amongStills(t)
	const run = "run.h5 " + stillsAt + " " + stillsCell + " --space-group P43212 "
	framesLine(t, run+"--merge run.mtz --out results.h5 --crystfel run.stream").ends(exitDone, "33 crystals in P 43 21 2", "overall")
	framesLine(t, run+"--integrate --frames :15 --out first.h5").ends(exitDone)
	framesLine(t, run+"--integrate --frames 15: --out second.h5").ends(exitDone)
	framesLine(t, run+"--integrate --frames :2 --out blank.h5").ends(exitDone)
	for _, inputs := range []string{"results.h5", "first.h5 blank.h5 second.h5"} {
		mergeLine(t, inputs+" --out again.mtz").ends(exitDone)
		if !bytes.Equal(bytesOfFile(t, "again.mtz"), bytesOfFile(t, "run.mtz")) {
			t.Errorf("%s gives another file", inputs)
		}
	}
	mergeLine(t, "run.stream results.h5 --out both.mtz").ends(exitDone, "66 crystals in P 43 21 2", "repeat at least 3")

	whole := bytesOfFile(t, "second.h5")
	writeTexts(t, map[string]string{"cut.h5": string(whole[:len(whole)/2])})
	framesLine(t, "run.h5 --frames :2 --out counts.h5").ends(exitDone)
	mergeLine(t, "cut.h5 counts.h5 run.h5 first.h5 --out rest.mtz").
		ends(exitFailed, "cut.h5", "counts.h5 holds no reflections", "run.h5 holds no results", "11 crystals", "rest.mtz")

	framesLine(t, "run.h5 "+stillsAt+" "+stillsCell+" --space-group P4 --integrate --frames :4 --out p4.h5").ends(exitDone)
	mergeLine(t, "second.h5 p4.h5 --out mixed.mtz").ends(exitUsage, "p4.h5 in P4", "--space-group")

	framesLine(t, "run.h5 --frames :2 --space-group P4 --merge p4.mtz --merge-reference run.mtz "+stillsAt).ends(exitUsage, "P4 is of point group 4")

	mergeLine(t, "blank.h5 --out none.mtz").ends(exitFailed, "none.mtz is not written: no frame was indexed")
	framesLine(t, run+"--frames :2 --merge run.mtz").ends(exitFailed, "run.mtz is left as it was: no frame was indexed")
	if _, err := os.Stat("none.mtz"); err == nil || !bytes.Equal(bytesOfFile(t, "again.mtz"), bytesOfFile(t, "run.mtz")) {
		t.Error("a merge of nothing wrote a file")
	}
}

func TestKeptFramesStayInTheirGroups(t *testing.T) {
	amongStills(t)
	// Of the first nine frames, 2, 3, 5, 6 and 8 have crystals. Counted anew, one would fall to b.
	const flags, groups = " " + stillsAt + " " + stillsCell + " --space-group 96", " --merge-groups a,b,c --merge run.mtz"
	want := []string{"a: 2 crystals", "c: 3 crystals", "run_b.mtz is not written"}
	framesLine(t, "run.h5 --frames :9 --keep hits_master.h5 --out hits.h5 --out-frames hits"+flags).ends(exitDone)
	for _, input := range []string{"hits_master.h5", "hits.h5"} {
		framesLine(t, input+" --out again.h5 --crystfel again.stream"+flags+groups).ends(exitFailed, want...)
		mergeLine(t, "again.h5"+groups).ends(exitFailed, want...)
		mergeLine(t, "again.stream --space-group 96"+groups).ends(exitFailed, want...)
	}
	framesLine(t, "hits_master.h5 --frames 1:"+flags+groups).ends(exitFailed, "a: 2 crystals", "c: 2 crystals", "run_b.mtz is not written")
	writeTexts(t, map[string]string{"second.h5": string(bytesOfFile(t, "run.h5"))})
	framesLine(t, "run.h5 second.h5 --frames 34:46"+flags+groups).ends(exitDone, "second.h5 starts at frame 40")
}

func TestAnAbsentImageFilePutsTheGroupsInDoubt(t *testing.T) {
	stills := corpus.Path(t, "crystals/thaumatin") // which are numbered 2 and 8
	t.Chdir(t.TempDir())
	framesLine(t, stills+" --cell 58,58,151,90,90,90 --space-group 92 --d-min 4 --merge-groups a,b --merge run.mtz").ends(exitDone, "the groups may be mixed from")
}

func TestACentringThatTheCrystalsLackIsToldOf(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCrystals(t, "a.stream", 3, 1)
	mergeLine(t, "a.stream --space-group I422 --out run.mtz").ends(exitDone, "since the centring of I 4 2 2 forbids them")
}

func TestStoredSumsAreNotTakenInTurn(t *testing.T) {
	amongStills(t)
	framesLine(t, "run.h5 --frames :4 --sum 2 --integrate --out a.h5 --space-group 96 "+stillsAt+" "+stillsCell).ends(exitDone)
	mergeLine(t, "a.h5 --merge-groups a,b --out x.mtz").ends(exitFailed, "a.h5: --merge-groups takes single frames")
	if made, _ := filepath.Glob("*.mtz"); made != nil {
		t.Error(made)
	}
}

func TestADamagedStreamIsNamedAndTheRestIsMerged(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCrystals(t, "a.stream", 10, 1)
	writeCrystals(t, "b.stream", 10, 2)
	whole := string(bytesOfFile(t, "b.stream"))
	last := strings.LastIndex(whole, "astar")
	for _, damaged := range []string{whole[:last], whole[:last] + "astar = ?" + whole[last:]} {
		writeTexts(t, map[string]string{"b.stream": damaged, "notes.txt": "no stream"})
		mergeLine(t, "notes.txt b.stream a.stream --space-group P422 --out run.mtz").ends(exitFailed, "notes.txt", "b.stream", "19 crystals")
	}
}

func TestWhatCannotBeMergedIsRefusedAndChangesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCrystals(t, "a.stream", 3, 1)
	mergeLine(t, "a.stream --space-group P422 --out old.mtz").ends(exitDone)
	writeTexts(t, map[string]string{"notes.mtz": "notes", "in.mtz": string(bytesOfFile(t, "a.stream")), "x_dark.mtz": "notes"})
	mustSucceed(t, os.Symlink("a.stream", "link.stream"))
	before, _ := filepath.Glob("*")
	const known = "a.stream --space-group P422 "
	for line, cause := range map[string]string{
		"a.stream --out x.mtz":                                            "give --space-group",
		"a.stream --space-group P6 --out x.mtz":                           "does not fit",
		"link.stream " + known + "--out x.mtz":                            "are one file",
		". " + known + "--out x.mtz":                                      "is not a file",
		known + "--out a.stream":                                          "does not end in .mtz",
		"in.mtz " + known + "--out in.mtz":                                "in.mtz",
		known + "--out notes.mtz":                                         "is no MTZ file",
		known + "--out x.mtz --merge-groups light,dark":                   "x_dark.mtz exists",
		known + "--out no/x.mtz":                                          "cannot write no/x.mtz",
		known + "--out old.mtz --merge-reference old.mtz":                 "is an input",
		known + "--out x.mtz --merge-reference notes.mtz":                 "notes.mtz",
		known + "--out x.mtz --merge-groups light":                        "two or more",
		known + "--out x.mtz --merge-groups a,../b":                       "../b",
		known + "--out x.mtz --polarisation 2":                            "from -1 to 1",
		"a.stream --space-group P4 --out x.mtz --merge-reference old.mtz": "old.mtz: the reference is in P 4 2 2",
	} {
		mergeLine(t, line).ends(exitUsage, cause)
	}
	mergeLine(t, "absent.h5 --out x.mtz").ends(exitFailed, "absent.h5")
	mergeLine(t, "old.mtz --out x.mtz").ends(exitFailed, "merged already")
	mergeLine(t, known+"--cell 40,40,24,90,90,90 --out x.mtz").ends(exitFailed, "3 crystals of another cell")
	if after, _ := filepath.Glob("*"); !slices.Equal(before, after) {
		t.Errorf("the folder had %v, and has %v", before, after)
	}
}

// The two stills are of one crystal, in orientations that are equivalent to within 0.4°.
func TestRealStillsAgreeBetterOnceTheyAreCorrected(t *testing.T) {
	stream := corpus.Path(t, "crystals", "thaumatin", "crystfel.stream.gz")
	reader, err := crystfel.OpenStream(stream)
	mustSucceed(t, err)
	defer func() { _ = reader.Close() }()
	cell, _ := reader.Cell()
	group, _ := symmetry.GroupOf("P41212", cell)
	strong := [2]map[symmetry.Miller]float64{{}, {}}
	for _, seen := range strong {
		chunk, err := reader.Next()
		mustSucceed(t, err)
		for _, r := range chunk.Crystals[0].Reflections {
			if asu, _ := group.Unique(r.HKL); r.Intensity > 3*r.Sigma {
				seen[asu] = float64(r.Intensity)
			}
		}
	}
	out := filepath.Join(t.TempDir(), "still")
	// Their serial numbers are 2 and 8.
	launchBaton(t, "merge", stream, "--space-group", "P41212", "--merge-groups", "a,a,a,b", "--out", out+".mtz").ends(exitDone)
	a, b := mergedIn(t, out+"_a.mtz", "IMEAN"), mergedIn(t, out+"_b.mtz", "IMEAN")
	sigmaA, sigmaB := mergedIn(t, out+"_a.mtz", "SIGIMEAN"), mergedIn(t, out+"_b.mtz", "SIGIMEAN")
	var rawA, rawB, mergedA, mergedB, deviations []float64
	for hkl, raw := range strong[0] {
		if other, both := strong[1][hkl]; both {
			rawA, rawB, mergedA, mergedB = append(rawA, raw), append(rawB, other), append(mergedA, a[hkl]), append(mergedB, b[hkl])
			deviations = append(deviations, (a[hkl]-b[hkl])/math.Hypot(sigmaA[hkl], sigmaB[hkl]))
		}
	}
	plain, corrected, z := stat.Correlation(rawA, rawB, nil), stat.Correlation(mergedA, mergedB, nil), stat.StdDev(deviations, nil)
	t.Logf("%d pairs correlate %.3f as measured and %.3f corrected, and differ by %.2f sigmas", len(rawA), plain, corrected, z)
	if len(rawA) < 500 || corrected < plain+0.07 || z < 0.6 || z > 1.3 {
		t.Fail()
	}
}
