package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
)

func TestAThousandChangesLoseNoFrameAndEachResultMatchesItsSettings(t *testing.T) {
	const changes, framesEach = 1000, 3
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address()+" --series 1 --stay --out r.h5 --keep k_master.h5 --summary s.json")

	threshold := func(version int) int { return (version+15)%25 + 1 }
	detector.start(1, changes*framesEach)
	for version := 1; version <= changes; version++ {
		for number := (version - 1) * framesEach; number < version*framesEach; number++ {
			detector.image(number, spotted(number%26))
		}
		patch := fmt.Sprintf(`{"spots":{"hit_spots":%d},"preprocess":{"saturation":%d}}`, threshold(version), 500+version/400)
		response, err := http.DefaultClient.Do(c.request(http.MethodPatch, "/settings", patch))
		mustSucceed(t, err, response.Body.Close())
		if version%10 == 0 { // so that frames and changes overlap
			c.awaitLines((version - 20) * framesEach)
		}
	}
	detector.end()
	c.awaitState("stopped", "")
	lines, used := c.lines(), map[int]bool{}
	for number, line := range lines {
		version := int(line["settings"].(float64))
		if used[version] = true; line["frame"] != float64(number) || line["status"] != "ok" || line["hit"] != (number%26 >= threshold(version)) || line["kept"] != line["hit"] {
			t.Fatalf("line %d is %v", number, line)
		}
	}
	if len(lines) != changes*framesEach || len(used) < changes/20 {
		t.Errorf("%d lines, of %d versions", len(lines), len(used))
	}
	for _, version := range []int{0, 1, 617, changes} {
		got := fetch[struct{ Spots frameLine }](c, fmt.Sprint("/settings/", version)).Spots["hit_spots"]
		expectEqual(t, "hit_spots", got, any(float64(threshold(version))))
	}
	c.refuses(http.StatusNotFound, http.MethodGet, "/settings/1001", "", "no version 1001")
	expectEqual(t, "the changes", len(storedSummary(t).Changes), changes)
	inPython(t, `
import re
for name in ["r.h5", *glob.glob("k*_master.h5")]:
    with h5py.File(name) as f:
        frames = f["entry/frames"]
        for spots, hit, version in zip(frames["spots"][:], frames["hit"][:], frames["settings"][:]):
            text = f["entry/process/settings" + f"_{version}" * int(version > 0) + "/data"][()].decode()
            same(bool(hit), spots >= int(re.search(r"hit_spots = (\d+)", text)[1]))
same(len(column("r.h5", "frames/frame")), 3000)`)
}

func TestTheMaskAndTheGeometryChangeInEveryOutput(t *testing.T) {
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address()+" --bins 8 --out r.h5 --keep k_master.h5")
	inPython(t, `
mask = np.zeros((64, 64), bool)
mask[:10, :10] = True
np.save("corner.npy", mask), np.save("small.npy", mask[:9])`)
	detector.start(1, 3)
	detector.image(0, spotted(20))
	c.awaitLines(1)
	c.refuses(http.StatusUnprocessableEntity, http.MethodPatch, "/settings", `{"mask":{"file":"small.npy"}}`, "9 rows")
	expectEqual(t, "the version", c.patch(`{"mask":{"add":["corner.npy"]}}`), 1)
	detector.image(1, spotted(20))
	c.awaitLines(2)
	c.patch(`{"mask":null,"geometry":{"distance":0.2}}`)
	detector.image(2, spotted(20))
	detector.end()
	c.awaitLines(3)
	c.interrupt()
	var got []any
	for _, line := range c.ends(exitInterrupted, "go on in r_part2.h5 from frame 2").lines() {
		got = append(got, line["settings"], line["masked"], line["spots"])
	}
	expectEqual(t, "versions, masked pixels and spots", fmt.Sprint(got), "[0 0 20 1 100 19 2 0 20]")
	inPython(t, `
same(column("r.h5", "origins/mask_from"), ["", "corner.npy"])
same(column("r_part2.h5", "origins/distance"), [0.2])
for name, masked, distance in ("k", 0, 0.1), ("k_part2", 100, 0.1), ("k_part3", 0, 0.2):
    same(column(name + "_master.h5", "frames/masked"), [masked])
    same(column(name + "_master.h5", "origins/distance"), [distance])`)
}

func TestABadChangeIsNamedAndChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	mustSucceed(t, os.Mkdir("root", 0o777), os.WriteFile("outside.npy", nil, 0o666), os.Symlink("..", "root/up"))
	c := clientOf(t, batonLine(t, "frames "+freeLoopbackAddress(t)+" --csv --device cpu --http 0 --root root --region a=box:0,0,4,4 --cell 9,9,9,90,90,90 --space-group P4 --merge m.mtz"))
	before := fetch[frameLine](c, "/settings")
	for patch, want := range map[string]string{
		`{"spots":{"hit_spots":-1}}`:              "spots.hit_spots",
		`{"spots":{"gain":2,"hit_spots":"many"}}`: "spots.hit_spots",
		`{"spots":{"hit_spot":5}}`:                "did you mean",
		`{"preprocess":{"sum":2}}`:                "preprocess.sum",
		`{"geometry":{"distance":150}}`:           "geometry.distance",
		`{"index":{"cell":"1,2"}}`:                "index.cell",
		`{"mask":{"file":"../outside.npy"}}`:      "mask.file",
		`{"mask":{"file":"up/outside.npy"}}`:      "mask.file",
		`{"geometry":{"file":"up/outside.npy"}}`:  "geometry.file",
		`null`:                                    "object",
		`[1]`:                                     "body",
	} {
		c.refuses(http.StatusUnprocessableEntity, http.MethodPatch, "/settings", patch, want)
	}
	c.refuses(http.StatusConflict, http.MethodPatch, "/settings", `{"regions":{"regions":["b=box:0,0,4,4"]}}`, "--csv")
	c.refuses(http.StatusConflict, http.MethodPatch, "/settings", `{"index":{"cell":"8,8,8,90,90,90"}}`, "--merge")
	c.refuses(http.StatusRequestEntityTooLarge, http.MethodPatch, "/settings", `{"a":"`+strings.Repeat("a", 256<<10)+`"}`, "too large")
	for plan, want := range map[string]string{
		`{"name":"../a"}`: "name", `{"name":"/tmp/a"}`: "name", `{"name":"up/a"}`: "name", `{"name":"a\u0000"}`: "name",
		`{"grid":{"columns":0}}`: "columns", `{"grid":{"columns":2,"direction":"columns"}}`: "rows", `{"nme":"a"}`: "nme",
	} {
		c.refuses(http.StatusUnprocessableEntity, http.MethodPut, "/next-series", plan, want)
	}
	expectEqual(t, "the settings", fetch[frameLine](c, "/settings"), before)
	expectEqual(t, "the plan", fetch[frameLine](c, "/next-series"), frameLine{})
	expectEqual(t, "the version after the whole document", c.patch(asJSON(before)), 1)
}

func TestACellCanBeGivenToARunThatHasNoneAndThenChanged(t *testing.T) {
	amongStills(t)
	address := freeLoopbackAddress(t)
	c := clientOf(t, framesLine(t, address+" --http 0 --index --integrate --out all.h5 --hit-spots 9999 "+stillsAt))
	replay := func(series int) summary.Series {
		batonLine(t, "replay run.h5 --count 8 --bind "+address).ends(exitDone)
		return c.awaitSeries(series)
	}
	indexed := []int{*replay(1).Indexed}
	c.patch(`{"spots":{"hit_spots":null},"index":{"cell":"58,58,38,90,90,90"}}`)
	indexed = append(indexed, *replay(2).Indexed)
	c.patch(`{"index":{"cell":[31,47,83,90,90,90]}}`)
	indexed = append(indexed, *replay(3).Indexed)
	c.patch(`{"index":{"cell":"58,58,38,90,90,90","space_group":"P4"}}`)
	c.call(http.StatusOK, http.MethodPut, "/next-series", `{"name":"last"}`)
	crystals := strings.Count(stillsFates[:8], "c")
	expectEqual(t, "indexed frames", append(indexed, *replay(4).Indexed), []int{0, crystals, 0, crystals})
	c.interrupt()
	for i, line := range c.ends(exitInterrupted).lines() {
		expectEqual(t, "the version", line["settings"], any(float64(i/8)))
	}
	batonLine(t, "merge last.h5 --out a.mtz").ends(exitDone, "in P 4")
	batonLine(t, "merge all.h5 --out a.mtz --space-group P4").ends(exitFailed, "in P1 and then, from row 26, in P4")
}

func TestOnlyThisMachinesOwnPagesAndHoldersOfTheTokenChangeAnything(t *testing.T) {
	const patch = `{"spots":{"hit_spots":5}}`
	for _, test := range []struct {
		address, token, header, value string
		status                        int
	}{
		{"0", "", "Origin", "http://elsewhere.example", http.StatusForbidden},
		{"0", "", "Origin", "null", http.StatusForbidden},
		{"0", "", "Sec-Fetch-Site", "cross-site", http.StatusForbidden},
		{"0", "", "Host", "elsewhere.example:80", http.StatusForbidden},
		{"0", "", "Host", "192.0.2.1", http.StatusForbidden},
		{"0", "", "Host", "LocalHost:1", http.StatusOK},
		{"0", "", "Host", "beamline.example:8080", http.StatusOK},
		{"0", "secret", "Accept", "*/*", http.StatusUnauthorized},
		{"0.0.0.0:0", "", "Authorization", "Bearer ", http.StatusForbidden},
		{"0.0.0.0:0", "secret", "Authorization", "Bearer secre", http.StatusUnauthorized},
		{"0.0.0.0:0", "secret", "Authorization", "Bearer secret", http.StatusOK},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			t.Setenv("BATON_TOKEN", test.token)
			c := serving(t, freeLoopbackAddress(t)+" --allow-host beamline.example --http "+test.address)
			c.header.Set(test.header, test.value)
			c.call(test.status, http.MethodPatch, "/settings", patch)
			c.call(test.status, http.MethodPut, "/next-series", `{"name":"a"}`)
			c.call(test.status, http.MethodDelete, "/next-series", "")
			expectEqual(t, "whether it changed", fetch[summary.State](c, "/state").Settings == 1, test.status == http.StatusOK)
		})
	}
}

func TestListenersThatReadNothingHoldUpNeitherFramesNorChanges(t *testing.T) {
	const frames = 1500 // whose lines are more than the sockets hold
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address()+" --no-spots --bins 3000")
	for range 32 {
		c.listen("")
	}
	c.refuses(http.StatusTooManyRequests, http.MethodGet, "/events", "", "32 clients")
	detector.play(1, make([]int, frames)...)
	expectEqual(t, "frames", c.awaitSeries(1).Frames.OK, frames)
	c.patch(`{"profile":{"bins":5}}`)
	c.interrupt()
	c.ends(exitInterrupted)
}

func TestAMaskCanBeMendedAfterTheDetectorHasChangedItsSize(t *testing.T) {
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address())
	inPython(t, `np.save("whole.npy", np.eye(64, 64)), np.save("half.npy", np.eye(32, 64))`)
	c.patch(`{"mask":{"file":"whole.npy"}}`)
	detector.play(1, 1)
	detector.format.Height = spottedSide / 2
	detector.start(2, 2)
	detector.image(0, spotted(1))
	c.awaitLines(2)
	c.patch(`{"mask":{"file":"half.npy"}}`)
	detector.image(1, spotted(1))
	c.awaitLines(3)
	lines := c.expectFates("ofo").lines()
	expectEqual(t, "masked pixels", []any{lines[0]["masked"], lines[2]["masked"]}, []any{64.0, 32.0})
}

func TestABodyNeedsNoTypeAndEveryErrorIsJSON(t *testing.T) {
	c := serving(t, freeLoopbackAddress(t))
	for line, want := range map[string]string{
		"PATCH /settings": `"hit_spots":5`, "POST /settings": `"detail":"this route takes GET, PATCH"`, "PATCH /setting": `"status":404`,
	} {
		method, path, _ := strings.Cut(line, " ")
		request := c.request(method, path, `{"spots":{"hit_spots":5}}`)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := http.DefaultClient.Do(request)
		mustSucceed(t, err)
		if answer, _ := io.ReadAll(response.Body); response.Body.Close() != nil || !strings.Contains(string(answer), want) {
			t.Errorf("%s gives %s", line, answer)
		}
	}
}
