package main

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/formats/nexus"
)

func TestAStreamHoldsWhatTheResultsDoOnAnyMachine(t *testing.T) {
	amongStills(t)
	_, workers := startWorkers(t, 2)
	const frames = 6
	line := fmt.Sprintf("frames run.h5 --frames 1:%d --json %s %s", frames+1, stillsCell, stillsAt)
	lines := batonLine(t, line+" --device cpu --crystfel local.stream --out local.h5").ends(exitDone).lines()
	batonLine(t, line+" --crystfel spread.stream "+workers).ends(exitDone)
	fromGeometry := func(name string) []byte {
		_, rest, _ := bytes.Cut(contentOf(t, name), []byte("Begin geometry"))
		return rest
	}
	if !bytes.Equal(fromGeometry("local.stream"), fromGeometry("spread.stream")) {
		t.Error("workers give another stream")
	}

	stream, err := crystfel.OpenStream("local.stream")
	mustSucceed(t, err)
	defer func() { mustSucceed(t, stream.Close()) }()
	results, err := nexus.Open("local.h5")
	mustSucceed(t, err)
	defer func() { mustSucceed(t, results.Close()) }()
	stored := map[string][]float64{}
	for i := range frames {
		chunk, err := stream.Next()
		mustSucceed(t, err)
		if crystal := stillsFates[i+1] == 'c'; chunk.File != "run.h5" || chunk.Event != fmt.Sprint("//", i+1) || crystal != (len(chunk.Crystals) == 1) {
			t.Fatalf("chunk %d is of %s %s, and has %d crystals", i, chunk.File, chunk.Event, len(chunk.Crystals))
		}
		for _, c := range chunk.Crystals {
			if lines[i]["reflections"] != float64(len(c.Reflections)) || len(c.Reflections) < 100 {
				t.Errorf("the line has %v for %d reflections", lines[i]["reflections"], len(c.Reflections))
			}
			for _, r := range c.Reflections {
				for name, value := range map[string]float32{"intensity": r.Intensity, "sigma": r.Sigma, "x": r.X, "y": r.Y} {
					stored[name] = append(stored[name], float64(value))
				}
			}
		}
	}
	for name, values := range stored {
		column, err := results.Column("results/integrate/reflections/"+name, 1)
		if mustSucceed(t, err); column.Len() != len(values) {
			t.Fatalf("%s has %d rows, and the stream %d", name, column.Len(), len(values))
		}
		for i, value := range values {
			if row, err := column.Row(i); err != nil || math.Abs(row[0]-value) > 0.051 {
				t.Fatalf("%s %d is %v, and %g in the stream: %v", name, i, row, value, err)
			}
		}
	}
}
