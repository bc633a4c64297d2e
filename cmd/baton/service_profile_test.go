package main

import (
	"math"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/kernels"
)

// darksScript writes darks inside and outside the folder root, and some inside that lead out of it.
const darksScript = `
import os
os.mkdir("root")
for name, level in ("outside.h5", 0.25), ("root/inside.h5", 0.5):
    with h5py.File(name, "w") as f:
        f["maps/dark"], f["maps/flat"] = np.full((64, 64), level, "f4"), np.full((64, 64), 4, "f4")
with h5py.File("root/leads.h5", "w") as f:
    f["link"] = h5py.ExternalLink("../outside.h5", "/maps/dark")
    layout = h5py.VirtualLayout((64, 64), "f4")
    layout[:] = h5py.VirtualSource("../outside.h5", "/maps/dark", (64, 64))
    f.create_virtual_dataset("virtual", layout, fillvalue=0)
os.symlink("../outside.h5", "root/symbolic.h5")
np.save("root/small.npy", np.zeros((9, 64)))
with h5py.File("root/ones.h5", "w") as f:
    f["entry/data/data"] = np.ones((1, 64, 64), "u2")
for name in "water.xy", "root/water.xy":
    open(name, "w").write("0 2\n100 2\n")`

func TestCorrectionsChangeWithinTheRoot(t *testing.T) {
	t.Chdir(t.TempDir())
	inPython(t, darksScript)
	detector := newPlayer(t, "0")
	c := clientOf(t, framesLine(t, detector.sender.Address()+" --http 0 --root root --bins 4 --range 0.1:1.5 --dark outside.h5:/maps/dark --out r.h5"))
	detector.start(1, 9)
	number := -1
	next := func() *viewer.Profile {
		number++
		detector.image(number, spotted(0))
		c.await("the frame", func() bool { return len(fetch[viewer.Recent](c, "/frames").Frames) > number })
		return fetch[viewer.Frame](c, "/frames/"+asJSON(number)).Profile
	}
	expectEqual(t, "the intensity", *next().Mean[0], 0.75)
	c.refuses(http.StatusNotFound, http.MethodGet, "/frames/0/cake", "", "--cake")
	for patch, want := range map[string]string{
		`"dark":"../outside.h5:/maps/dark"`: "corrections.dark", `"dark":"symbolic.h5:/maps/dark"`: "corrections.dark",
		`"dark":"leads.h5:/link"`: "corrections.dark", `"flat":"leads.h5:/virtual"`: "corrections.flat",
		`"dark":"small.npy"`: "small.npy has 9 rows", `"monitor":"i0"`: "does not read", `"monitor":"exposure"`: "gives none", `"monitor":"0"`: "above 0",
	} {
		c.refuses(http.StatusUnprocessableEntity, http.MethodPatch, "/settings", `{"profile":{"corrections":{`+patch+`}}}`, want)
	}
	c.refuses(http.StatusUnprocessableEntity, http.MethodPatch, "/settings", `{"profile":{"background":"../water.xy"}}`, "profile.background")

	c.patch(asJSON(fetch[frameLine](c, "/settings")))
	c.patch(`{"profile":{"scale":2}}`)
	expectEqual(t, "the scaled intensity", *next().Mean[0], 1.5)
	c.patch(`{"profile":{"scale":null,"background":"water.xy","cake":2,"errors":"poisson","corrections":{"dark":"inside.h5:/maps/dark","flat":"inside.h5::/maps/flat"}}}`)
	profile := next()
	cells := kernels.View[float32](c.call(http.StatusOK, http.MethodGet, "/frames/2/cake", ""))
	expectEqual(t, "the intensity and the cake", []any{*profile.Mean[0], cells[7], len(cells), *profile.Cake}, []any{-1.875, float32(-1.875), 8, viewer.Cake{Sectors: 2, Min: -180, Max: 180}})
	// Half the circle has half the pixels.
	if errors := kernels.View[float32](c.call(http.StatusOK, http.MethodGet, "/frames/2/cake?errors=true", "")); math.Abs(float64(errors[1]) / *profile.Error[1] - math.Sqrt2) > 1e-3 {
		t.Errorf("the errors are %v, and of the profile %v", errors, *profile.Error[1])
	}
}

func TestADarkGoesThroughAPipelineFileAndToWorkers(t *testing.T) {
	t.Chdir(t.TempDir())
	inPython(t, darksScript)
	const flags = " --unit r --bins 2 --distance 100mm --pixel-size 100um --beam 32,32 --split bbox --monitor 0.5 --background root/water.xy --dark "
	expect := func(run *launch) {
		t.Helper()
		expectEqual(t, "the intensities", asJSON(run.ends(exitDone).lines()[0]["profile"].(map[string]any)["mean"]), "[-1,-1]")
	}
	printed := batonLine(t, "frames --print-pipeline"+flags+"root/inside.h5:/maps/dark").ends(exitDone).stdout.String()
	elsewhere := filepath.Join(t.TempDir(), "p.toml")
	relative := "version = 1\n[[node]]\nmodule = 'preprocess'\n[[node]]\nmodule = 'profile'\nunit = 'r'\nbins = 2\nbackground = 'water.xy'\n" +
		"corrections = {dark = 'inside.h5:/maps/dark', monitor = '0.5'}\ngeometry = {distance = 0.1, pixel_x = 1e-4, pixel_y = 1e-4, beam_x = 32, beam_y = 32}"
	mustSucceed(t, os.WriteFile(elsewhere, []byte(printed), 0o600), os.WriteFile("root/p.toml", []byte(relative), 0o600))
	for _, pipeline := range []string{elsewhere, "root/p.toml"} {
		expect(batonLine(t, "run "+pipeline+" root/ones.h5 --json --device cpu"))
	}

	spread := "root/ones.h5 --workers " + startWorker(t, "0", "--root=root").address + flags
	expect(framesLine(t, spread+"root/inside.h5:/maps/dark"))
	for _, dark := range []string{"outside.h5:/maps/dark", "root/leads.h5:/link", "root/leads.h5:/virtual"} {
		framesLine(t, "root/ones.h5"+flags+dark).ends(exitDone)
		if job := framesLine(t, spread+dark).ends(exitFailed, "root"); job.stdout.String() != "" {
			t.Errorf("%s gave %s", dark, &job.stdout)
		}
	}
}
