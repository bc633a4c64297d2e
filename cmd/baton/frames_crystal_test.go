package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

const (
	crystFELCellFile = "CrystFEL unit cell file version 1.0\nlattice_type = tetragonal\ncentering = P\nunique_axis = c\n" +
		"a = 5.8 nm\nb = 58 A\nc = 38 A\nal = 90 deg\nbe = 90 deg\nga = 90 deg\n"
	pdbCellFile = "HEADER    TEST\nCRYST1   58.000   58.000   38.000  90.00  90.00  90.00 P 43 21 2     8\n"
)

func writeTexts(t *testing.T, texts map[string]string) {
	for name, text := range texts {
		mustSucceed(t, os.WriteFile(name, []byte(text), 0o666))
	}
}

func TestWhatCannotBeIndexedIsRefusedBeforeAnyWork(t *testing.T) {
	amongStills(t)
	writeTexts(t, map[string]string{"a.cell": crystFELCellFile, "c.geom": pdbCellFile, "spots.toml": framesLine(t, "--spots --print-pipeline").ends(exitDone).stdout.String()})
	for flags, cause := range map[string]string{
		"--cell 58,58,38,90,90":                              "5 numbers",
		"--cell 58 58 38 90 90 90":                           "commas and no spaces",
		"--cell a.cell --space-group I422":                   "whose centring is P",
		"--cell 58,58,38,20,30,90":                           "close no cell",
		"--cell lyso.pdb":                                    "lyso.pdb",
		stillsCell + " --space-group P6122":                  "does not fit",
		"--space-group Pnma":                                 "Pnma",
		"--cell-tolerance 5":                                 "such as 5,1.5",
		"--cell-tolerance 50,1":                              "50",
		"--max-lattices 99":                                  "99",
		"--radii 5,4,3":                                      "the radii are 5, 4 and 3",
		"--index":                                            "no distance",
		stillsCell + " --frames 0:2":                         "no distance",
		"--index --distance 0.1 --pixel-size 1mm --beam 1,1": "no wavelength",
		"--merge a.mtz " + stillsCell:                        "needs the space group",
		"--merge a.mtz --cell a.cell":                        "gives only the lattice",
		"--refined-geometry c.geom --cell c.geom":            "is an input",
		"--merge run.h5 --space-group 96":                    "does not end in .mtz",
		"--crystfel a.stream --out ./a.stream":               "--out and --crystfel name one file",
		"--refined-geometry a.geom --keep a_master.h5":       "name one file",
		"--spots-3d --integrate":                             "a rotation is not supported",
		"--spots-3d --shard 0/2":                             "cannot part it",
		"--spots-3d --refined-geometry a.expt":               "indexes stills",
	} {
		if lines := framesLine(t, "run.h5 "+flags).ends(exitUsage, cause).lines(); lines != nil {
			t.Errorf("%s gave lines", flags)
		}
	}
	batonLine(t, "run spots.toml run.h5 --crystfel a.stream").ends(exitUsage, "an integrate node")
	batonLine(t, "run spots.toml run.h5 --keep a_master.h5 --keep-frames indexed").ends(exitUsage, "an index node")
	checkFolder(t, ".", "a.cell", "c.geom", "run.h5", "spots.toml")
}

func TestARealSweepIsNotIntegrated(t *testing.T) {
	framesLine(t, corpus.Path(t, "crystals/l_cysteine")+" --integrate").ends(exitUsage, "a sweep of 0.1° each", "not supported")
}

func TestACellFileIsToldByItsContent(t *testing.T) {
	t.Chdir(t.TempDir())
	writeTexts(t, map[string]string{"1": crystFELCellFile, "2.cell": pdbCellFile})
	cell := symmetry.Cell{A: 58, B: 58, C: 38, Alpha: 90, Beta: 90, Gamma: 90}
	p41, _ := symmetry.GroupOf("P41", cell)
	var merged bytes.Buffer
	mustSucceed(t, mtz.Write(&merged, &mtz.File{Cell: cell, Group: p41, HKL: []symmetry.Miller{{1, 2, 3}}}))
	stream := "CrystFEL stream format 2.3\n----- Begin unit cell -----\n" + crystFELCellFile + "----- End unit cell -----\n"
	writeTexts(t, map[string]string{"3.gz": zipped(t, pdbCellFile), "4.gz": zipped(t, stream), "5.mtz": merged.String()})
	for flags, group := range map[string]string{
		"--cell 1": "P422", "--cell 2.cell": "P 43 21 2", "--cell 2.cell --space-group P4": "P4",
		"--cell 3.gz": "P 43 21 2", "--cell 4.gz": "P422", "--cell 5.mtz": "P 41",
	} {
		got := framesLine(t, "--print-pipeline "+flags).ends(exitDone).stdout.String()
		if want := "when = 'spots.hit'\ncell = '58,58,38,90,90,90'\nspace_group = '" + group + "'\n"; !strings.Contains(got, want) {
			t.Errorf("%s gives\n%s", flags, got)
		}
	}
}

func TestAGivenCellIndexesTheHitsAndKeepsThem(t *testing.T) {
	amongStills(t)
	flags := fmt.Sprintf("%s %s --space-group P422 --integrate --polarisation 0", stillsAt, stillsCell)
	given := framesLine(t, "run.h5 --keep kept_master.h5 --keep-frames indexed --report a.html --merge a.mtz "+flags).
		ends(exitDone, "indexed  33 of 35 hits (94.3%), which is 82.5% of the frames; 33 lattices", "(33 indexed)").
		expectTrueLattices().expectFates(strings.NewReplacer("c", "O", "b", "o", "s", "o").Replace(stillsFates))
	if line := given.lines()[2]; !(line["reflections"].(float64) >= line["spots"].(float64)) || line["profile"] != nil {
		t.Error(asJSON(line))
	}
	expectInFile(t, "a.html", "33 of 35 hits", `id="indexed"`, `id="cell-0"`, "fits best", "Merged intensities", `id="cc-half-0"`)
	writeTexts(t, map[string]string{"a.toml": framesLine(t, "--print-pipeline "+flags).ends(exitDone).stdout.String()})
	expectSameResults(t, batonLine(t, "run a.toml run.h5 --json --device cpu --frames :8").ends(exitDone).lines(), given.lines()[:8])
}

func TestEveryWayOfRunningSettlesTheSameCell(t *testing.T) {
	amongStills(t)
	const flags = " --index " + stillsAt
	whole := framesLine(t, "run.h5 --out a.h5"+flags).ends(exitDone, "settled the cell: tP, ", "of 32 hits").expectTrueLattices()
	settled, want := whole.after("settled the cell: "), whole.lines()
	if text, _ := os.ReadFile("a.h5"); !strings.Contains(string(text), "space_group = 'P422'") {
		t.Error("the results lack the cell")
	}
	expectSameResults(t, framesLine(t, "run.h5 --shard 3/4"+flags).ends(exitDone, settled).lines(), want[30:])
	_, workers := startWorkers(t, 1)
	expectSameResults(t, framesLine(t, "run.h5 --keep w_master.h5 --keep-frames indexed "+workers+flags).ends(exitDone, settled, "(33 indexed)").lines(), want)

	address := batonLine(t, "replay run.h5 --bind 0").after("playing on ")
	live := framesLine(t, address+" --backlog 1kB --http 0 --keep s_master.h5 --keep-frames indexed"+flags)
	live.awaitLines(len(want))
	url := live.after("the live report is at ")
	live.await("the metrics", func() bool { return strings.Contains(httpText(t, url+"/metrics"), "baton_indexed_frames_total 33") })
	live.interrupt()
	expectSameResults(t, live.ends(exitInterrupted, settled, "(33 indexed)", "master   s_master.h5\n").lines(), want)
}

func TestAProposedLatticeIsNoGroupToMergeIn(t *testing.T) {
	amongStills(t)
	framesLine(t, "run.h5 --frames :8 --integrate --out a.h5 "+stillsAt).ends(exitDone, "indexed in group P422")
	batonLine(t, "merge a.h5 --out a.mtz").ends(exitUsage, "give --space-group")
	batonLine(t, "merge a.h5 --out a.mtz --space-group P4").ends(exitDone)
}

func TestFramesThatDoNotIndexAreResults(t *testing.T) {
	amongStills(t)
	none := framesLine(t, "run.h5 --frames 4:5 --keep a_master.h5 --keep-frames indexed --refined-geometry a.expt "+stillsAt).
		ends(exitDone, "no cell has been found", "a.expt is not written").expectFates("O")
	if got := asJSON(none.lines()[0]["lattices"]); got != "[]" {
		t.Error(got)
	}
	framesLine(t, "run.h5 --frames :10 --cell 71,83,97,90,90,90 "+stillsAt).ends(exitDone, "7 of 7 hits did not index: check --cell")
}

func TestACentringTooManyDrawsAWarning(t *testing.T) {
	amongStills(t)
	const run, warning = "run.h5 --frames :12 " + stillsAt + " " + stillsCell, "the centring wrong"
	framesLine(t, run+" --space-group I422").ends(exitDone, warning)
	if right := framesLine(t, run+" --space-group P422").ends(exitDone); strings.Contains(right.stderr.String(), warning) {
		t.Error(&right.stderr)
	}
}

func TestTheRefinedGeometryIsTheTrueOneAndReadsBack(t *testing.T) {
	amongStills(t)
	const run = "run.h5 --frames :16 --space-group P422 " + stillsCell
	for _, file := range []string{"a.expt", "a.geom"} {
		first := framesLine(t, run+" --distance 80mm --pixel-size 150um --wavelength 1 --beam 225.2,223.3 --refined-geometry "+file).
			ends(exitDone, "225.20,223.30 was used", "the beam is 1.4 pixels", "geometry "+file)
		var x, y float64
		best, _, _ := strings.Cut(first.after("\nbeam     "), " ")
		if _, err := fmt.Sscanf(best, "%f,%f", &x, &y); err != nil || math.Hypot(x-224, y-224) > 0.1 {
			t.Errorf("the best beam is %s", best)
		}
		distance, _, _ := strings.Cut(first.after("\ndistance "), " fits")
		framesLine(t, run+" --geometry "+file).ends(exitDone, best+" was used", distance+" was used")
	}
}

func FuzzCrystalFlags(f *testing.F) {
	for _, text := range []string{"79.1,79.1,38.1,90,90,90", "5%,1.5°", "3,4,7", "lyso.pdb", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var cell cellFlag
		if !strings.Contains(text, "/") && cell.UnmarshalText([]byte(text)) == nil && (cell.Cell == symmetry.Cell{} || cell.Cell.Check() != nil) {
			t.Errorf("the cell is %+v", cell)
		}
		var slack tolerance
		if slack.UnmarshalText([]byte(text)) == nil && !(min(slack[0], slack[1]) > 0) {
			t.Errorf("the tolerance is %v", slack)
		}
		var r radii
		if r.UnmarshalText([]byte(text)) == nil && !(min(r[0], r[1], r[2]) > 0) {
			t.Errorf("the radii are %v", r)
		}
	})
}
