package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// keptInputs has hits at frames 1, 2 and 4 of six, in most of its files.
const keptInputs = `
P = ".xx.x."
for dtype in "u1 i1 u2 i2 u4 i4".split():
    a = shots(P, dtype)
    a[:, 1, 1], a[:, 1, 2], a[:, 1, 3] = np.iinfo(dtype).max, np.iinfo(dtype).min, 120
    sweep(dtype + ".h5", a)
sweep("gzip.h5", shots(P).astype(">u2"), chunks=(2, 20, 40), compression="gzip")
os.mkdir("cbf"), os.mkdir("tiff")
import fabio.tifimage
for i, frame in enumerate(shots(P, "i4")):
    frame[20], frame[2, 3 + i] = -1, -2
    cbf(f"cbf/a_{i:03}.cbf", frame, i), fabio.tifimage.TifImage(frame).write(f"tiff/a_{i:03}.tif")
ARM = "/" + D + "z"
with rotation("tilted.h5", shots(P)):
    module("module", [5, 4, 0], ARM), shift(ARM, 50, [0, 0, 1], "/" + D + "swing"), turn(D + "swing", 25, [0.6, 0.8, 0])
with rotation("behind.h5", shots(P)):
    module("module", [5, 4, 0], ARM), shift(ARM, 50, [0, 0, 1], "/" + D + "swing"), turn(D + "swing", 150, [1, 0, 0])
with rotation("modules.h5", shots(P)):
    shift(ARM, 50, [0, 0, 1]), module("a", [5, 6, 0], ARM, size=(22, W)), module("b", [-5, -6, 1], ARM, (24, 0), (24, W), (1, 0, 0), (0, 0.96, 0.28))
with rotation("stacked.h5", shots(P).reshape(6, 2, 24, W)):
    del f[D + "pixel_mask"]
    shift(ARM, 50, [0, 0, 1]), module("a", [5, 6, 0], ARM, (0, 0, 0), (1, 24, W)), module("b", [5, -1, 0], ARM, (1, 0, 0), (1, 24, W))
with rotation("on_the_corner.h5", shots(P)):
    module("module", [0, 4, 0], ARM), shift(ARM, 50, [0, 0, 1])
with rotation("moving.h5", shots(P)): put(D + "distance", 50 + 5 * np.arange(6), "mm")
with rotation("wavelengths.h5", shots(P)): put(BEAM, 1 + np.arange(6) / 500, "angstrom")
with rotation("one_hit.h5", shots("...x..")): put(BEAM, 1 + np.arange(6) / 500, "angstrom")
with rotation("motors.h5", shots(P)):
    shift(AXES + "sam_x", np.arange(6) / 10, [1, 0, 0], "/" + AXES + "chi"), turn(AXES + "chi", 30, [0, 0, 1], "/" + AXES + "omega")
    f["entry/sample/depends_on"][()] = "/" + AXES + "sam_x"
with rotation("masks.h5", shots(P)):
    f[D + "pixel_mask_2"] = np.array([np.tile(np.arange(W) == 2 + i // 3, (H, 1)) for i in range(6)], "u4")
with rotation("channels.h5", np.stack([shots(P), shots("x....x")], axis=1), compression="gzip"):
    f["entry/data/channel"], f[D + "high_channel/pixel_mask"], f[D + "high_channel/saturation_value"] = ["low", "high"], np.eye(H, W, dtype="u4"), 110
for name, dtype, least in ("underload", "u2", 1), ("negative", "i2", None), ("negative_floor", "i2", -1), ("gaps", "i4", 0):
    a = shots(P, dtype)
    if dtype != "u2":
        a[:, 1, :3] = -1, -2, -3
    with rotation(name + ".h5", a):
        if least is not None:
            f[D + "underload_value"] = least
with rotation("uncovered.h5", None, 6):
    layout, source = h5py.VirtualLayout((6, H, W), "u2"), h5py.VirtualSource("u2.h5", DATA, (6, H, W))
    layout[:, :20], layout[:, 24:] = source[:, :20], source[:, 24:]
    f.create_virtual_dataset(DATA, layout, fillvalue=7)
with rotation("later.h5", shots(P)): f["entry/start_time"][()] = "2024-05-06T08:00:00Z"
with rotation("untimed.h5", shots(P)): del f["entry/start_time"], f[D + "count_time"]
with rotation("no_first_angle.h5", shots(P)): f[AXES + "omega"][:2] = np.nan
with rotation("two_turns.h5", shots(P)): turn(AXES + "omega", 50 - np.arange(6), [-1, 0, 0])
with h5py.File("bare.h5", "w") as f: direct(f, shots(P))
np.save("mask.npy", np.eye(H, W, 3, dtype="u1"))
open("tilt.poni", "w").write("""poni_version: 2
Detector: Detector
Detector_config: {"pixel1": 0.0001, "pixel2": 0.00015}
Distance: 0.04
Poni1: 0.002
Poni2: 0.003
Rot1: 0.2
Rot2: -0.1
Rot3: 0.3
Wavelength: 1.1e-10
""")
`

// sameShots prints what differs in the folders of the cases, each with the results of the original and of the kept frames.
const sameShots = `
for case in sorted(glob.glob("cases/*/")):
    if not os.path.exists(case + "again.h5"):
        continue
    with h5py.File(case + "first.h5") as first, h5py.File(case + "again.h5") as again:
        rows, names = json.load(open(case + "rows")), list(first["entry"].get("shots", []))
        if list(again["entry"].get("shots", [])) != names:
            print(case, "lacks or adds to", names)
            continue
        for name in names:
            a, b = first["entry/shots"][name], again["entry/shots"][name]
            if a.attrs.get("units") != b.attrs.get("units") or not np.allclose(b, a[()][rows], 1e-15, 1e-12, equal_nan=True):
                print(case, name, "is", b[()], "and was", a[()][rows])
`

func TestKeptFramesGiveTheResultsOfTheOriginals(t *testing.T) {
	keepFixtures(t, keptInputs)
	const (
		analysis = " --checksum --spots --bins 12 --solid-angle --polarisation 0.9 --region box:0,0,20,20 --region ring:10,30 "
		placed   = " --distance 50mm --pixel-size 172um --wavelength 1 --beam 30,20"
	)
	for _, c := range []struct{ name, input, fates, masters string }{
		{input: "u1.h5"},
		{input: "i1.h5"},
		{input: "u2.h5"},
		{input: "i2.h5"},
		{input: "u4.h5"},
		{input: "i4.h5"},
		{input: "gzip.h5"},
		{input: "cbf"},
		{name: "tiff", input: "tiff" + placed},
		{input: "tilted.h5"},
		{input: "behind.h5"},
		{input: "modules.h5"},
		{input: "stacked.h5"},
		{input: "on_the_corner.h5"},
		{input: "moving.h5", masters: "k k_part2 k_part3"},
		{input: "wavelengths.h5"},
		{input: "one_hit.h5", fates: "oooOoo"},
		{input: "motors.h5"},
		{input: "masks.h5", masters: "k k_part2"},
		{input: "underload.h5"},
		{input: "negative.h5"},
		{input: "negative_floor.h5"},
		{input: "gaps.h5"},
		{input: "uncovered.h5"},
		{name: "all", input: "motors.h5 --keep-frames all", fates: "OOOOOO"},
		{name: "all_cbf", input: "cbf --keep-frames all", fates: "OOOOOO"},
		{name: "mask", input: "uncovered.h5 --mask mask.npy"},
		{name: "added", input: "uncovered.h5 --add-mask mask.npy --add-mask circle:30,22,3 --add-mask ring:9,9.2"},
		{name: "saturation", input: "u2.h5 --saturation 88 --hit-spots 5"},
		{name: "poni", input: "u2.h5 --poni tilt.poni"},
		{name: "beam", input: "u2.h5 --beam 20,10.5 --wavelength 1.2"},
		{name: "beam_at_0", input: "u2.h5 --beam 0,0"},
		{name: "tilted_beam", input: "tilted.h5 --beam 20,10.5 --distance 60mm"},
		{name: "one_wavelength", input: "wavelengths.h5 --wavelength 1.2"},
		{name: "wavelengths_beam", input: "wavelengths.h5 --beam 20,10"},
		{name: "bare", input: "bare.h5" + placed},
		{name: "sum", input: "u2.h5 --sum 4 --keep-frames all", fates: "OO"},
		{name: "sum_hits", input: "negative.h5 --sum 2", fates: "OOO"},
		{name: "sum_floor", input: "negative_floor.h5 --sum 2", fates: "OOO"},
		{name: "sum_underload", input: "underload.h5 --sum 2 --keep-frames all", fates: "OOO"},
		{name: "sum_cbf", input: "cbf --sum 3", fates: "OO"},
		{name: "sum_masks", input: "masks.h5 --sum 3", fates: "OO", masters: "k k_part2"},
		{name: "sum_wavelengths", input: "wavelengths.h5 --sum 3", fates: "OO"},
		{name: "range", input: "wavelengths.h5 --frames 2:5", fates: "OoO"},
		{name: "alike", input: "u2.h5 gzip.h5", fates: "oOOoOooOOoOo"},
		{name: "earlier", input: "later.h5 u2.h5", fates: "oOOoOooOOoOo"},
		{name: "timed_later", input: "untimed.h5 u2.h5", fates: "oOOoOooOOoOo"},
		{name: "timed_first", input: "u2.h5 untimed.h5", fates: "oOOoOooOOoOo"},
		{name: "two_turns", input: "u2.h5 two_turns.h5 --keep-frames all", fates: "OOOOOOOOOOOO"},
		{name: "motors_later", input: "u2.h5 motors.h5", fates: "oOOoOooOOoOo", masters: "k k_part2"},
		{input: "no_first_angle.h5"},
		{name: "other_outputs", input: "u2.h5 --out-frames hits --report r.html"},
		{name: "sum_outputs", input: "u2.h5 --sum 2 --out-frames all --report r.html", fates: "OOO"},
		{name: "unlike", input: "u2.h5 u4.h5 tilted.h5", fates: "oOOoOooOOoOooOOoOo", masters: "k k_part2 k_part3"},
	} {
		name := cmp.Or(c.name, c.input)
		t.Run(name, func(t *testing.T) {
			folder, flags := "cases/"+name+"/", analysis
			if _, rule, found := strings.Cut(c.input, "--hit-spots"); found {
				flags += "--hit-spots" + rule
			}
			mustSucceed(t, os.MkdirAll(folder, 0o700))
			first := framesLine(t, fmt.Sprintf("%s %s --keep %sk_master.h5 --out %[3]sfirst.h5", c.input, flags, folder)).
				ends(exitDone).expectFates(cmp.Or(c.fates, "oOOoOo")).lines()
			var rows []int
			for row, line := range first {
				if line["kept"] == true {
					rows = append(rows, row)
				}
			}
			putFile(t, folder+"rows", asJSON(rows))
			for stem := range strings.FieldsSeq(cmp.Or(c.masters, "k")) {
				flags += " " + folder + stem + "_master.h5"
			}
			expectSameResults(t, framesLine(t, flags+" --out "+folder+"again.h5").ends(exitDone).lines(), keptLines(first))
		})
	}
	if differences := inPython(t, sameShots); differences != "" {
		t.Error(differences)
	}

	t.Run("channels", func(t *testing.T) {
		for name, masters := range map[string][2]string{"a_master.h5": {"a_master.h5", "a_high_master.h5"}, "{channel}.h5": {"low.h5", "high.h5"}} {
			first := framesLine(t, "channels.h5 --keep "+name+analysis).ends(exitDone).expectFates("oOOoOoooOooO").lines()
			for i, channel := range []string{"low", "high"} {
				want := slices.DeleteFunc(keptLines(first), func(line frameLine) bool { return line["channel"] != channel })
				expectSameResults(t, framesLine(t, masters[i]+analysis).ends(exitDone).lines(), want)
			}
		}
	})
	onEachBackend(t, func(t *testing.T, device string) {
		for _, input := range []string{"u4.h5", "cbf", "u2.h5 --sum 2"} {
			flags := " --json --device " + device + analysis
			first := batonLine(t, "frames --force --keep d_master.h5 "+input+flags).ends(exitDone).lines()
			expectSameResults(t, batonLine(t, "frames d_master.h5"+flags).ends(exitDone).lines(), keptLines(first))
		}
	})
	t.Run("baton run", func(t *testing.T) {
		for i, flags := range []string{"--saturation 88 --beam 20,10 --hit-spots 5", "--sum 2"} {
			putFile(t, "p.toml", batonLine(t, "frames --print-pipeline "+flags+analysis).ends(exitDone).stdout.String())
			first := batonLine(t, "run p.toml u2.h5 --json --device cpu --mask mask.npy --force --keep run_master.h5").ends(exitDone)
			first.expectFates([]string{"oOOoOo", "OOO"}[i])
			expectSameResults(t, framesLine(t, "run_master.h5 --hit-spots 5"+analysis).ends(exitDone).lines(), keptLines(first.lines()))
		}
		putFile(t, "plain.toml", batonLine(t, "frames --print-pipeline").ends(exitDone).stdout.String())
		batonLine(t, "run plain.toml u2.h5 --keep plain_master.h5").ends(exitUsage, "--keep-frames all")
		batonLine(t, "run plain.toml u2.h5 --json --keep plain_master.h5 --keep-frames all").ends(exitDone).expectFates("OOOOOO")
	})
}

func TestKeptCorpusFilesGiveTheManifestsResults(t *testing.T) {
	for _, name := range []string{"eiger4m/bitshuffle.h5", "arina/test_00_master.h5", "frames/in16c_010001.cbf"} {
		entry, master := detectorCorpus(t, name), t.TempDir()+"/k_master.h5"
		framesLine(t, entry.File+" --keep-frames all --keep "+master).ends(exitDone)
		expectFrames(t, framesLine(t, master+" --checksum").ends(exitDone).lines(), entry.Expected.Cases[0].Frames)
	}
}
