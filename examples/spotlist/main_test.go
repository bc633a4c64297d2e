package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plant writes run.h5 in a new current folder. Frames 0 and 3 are hits, with 4 by 4 spots, frame 1 has 2 by 2,
// and frame 2 none. Spots of 2 by 2 pixels lie 20 apart, the first with its corner at (10 + frame, 20).
func plant(t *testing.T) {
	const side = 128
	t.Chdir(t.TempDir())
	file, err := h5file.Create("run.h5")
	if err != nil {
		t.Skip(err)
	}
	file.Group("/entry", "NXentry")
	file.Group("/entry/data", "NXdata")
	frames := file.Table("/entry/data/data", h5file.Shape{Element: uint16(0), Row: []uint64{side, side}, ChunkRows: 1})
	for frame, across := range []int{4, 2, 0, 4} {
		pixels := slices.Repeat([]uint16{1}, side*side)
		spot := func(x, y int, counts uint16) {
			for _, at := range []int{0, 1, side, side + 1} {
				pixels[y*side+x+at] = counts
			}
		}
		for i := range across * across {
			spot(10+frame+20*(i%across), 20+20*(i/across), 500)
		}
		if frame == 3 {
			spot(110, 110, 20) // below MinIntensity
		}
		frames.Append(1, pixels)
	}
	check(t, file.Close())
}

// The middle of a grid of n by n spots lies 1 + 10(n − 1) beyond its corner.
var (
	ofHits = []string{"41 51", "absent", "absent", "44 51"}
	ofAll  = []string{"41 51", "22 31", "unknown", "44 51"}
)

func printed(t *testing.T, o options) string {
	var text strings.Builder
	check(t, run(t.Context(), o, []string{"run.h5"}, &text))
	return text.String()
}

func expectJSON(t *testing.T, o options, want []string) {
	t.Helper()
	var got []string
	for text := range strings.Lines(printed(t, o)) {
		var line map[string]any
		check(t, json.Unmarshal([]byte(text), &line))
		switch x, present := line["centre_x"]; {
		case line["status"] != "ok" || strings.Contains(line["device"].(string), "@") != (o.worker != ""):
			t.Errorf("got %s", text)
		case !present:
			got = append(got, "absent")
		case x == nil:
			got = append(got, "unknown")
		default:
			got = append(got, fmt.Sprint(x, line["centre_y"]))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSON(t *testing.T) {
	plant(t)
	expectJSON(t, options{}, ofHits)
	expectJSON(t, options{all: true}, ofAll)
}

func TestCSV(t *testing.T) {
	plant(t)
	rows, err := csv.NewReader(strings.NewReader(printed(t, options{csv: true}))).ReadAll()
	check(t, err)
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join(row[len(row)-2:], ","))
	}
	if want := []string{"centre_x,centre_y", "41,51", ",", ",", "44,51"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheResultsFile(t *testing.T) {
	plant(t)
	printed(t, options{out: "results.h5"})
	filetest.Python(t, ".", `
entry = h5py.File("results.h5")["entry"]
np.testing.assert_array_equal(entry["frames/spots"], [16, 4, 0, 17])
np.testing.assert_array_equal(entry["results/centre/centre_x"], [41, np.nan, np.nan, 44])
np.testing.assert_array_equal(entry["results/centre/centre_y"], [51, np.nan, np.nan, 51])
assert entry["results/centre/centre_x"].attrs["units"] == "pixel"
`)
}

func TestWorkers(t *testing.T) {
	plant(t)
	system, err := baton.Start()
	check(t, err)
	defer system.Close()
	server, err := serve(system, "127.0.0.1:0")
	check(t, err)
	defer server.Close()
	expectJSON(t, options{worker: server.Address()}, ofHits)
	expectJSON(t, options{worker: server.Address(), all: true}, ofAll)
}
