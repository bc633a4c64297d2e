package baton_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
)

// shapesOf returns the kinds of event in a trace, each with the names of its fields.
func shapesOf(t *testing.T, text []byte) (shapes []string) {
	var trace struct {
		OtherData   map[string]any
		TraceEvents []map[string]any
	}
	if err := json.Unmarshal(text, &trace); err != nil {
		t.Fatal(err)
	}
	for _, event := range trace.TraceEvents {
		args, _ := event["args"].(map[string]any)
		for _, field := range slices.AppendSeq(slices.Collect(maps.Keys(event)), maps.Keys(args)) {
			shapes = append(shapes, fmt.Sprint(trace.OtherData, event["ph"], event["pid"], field))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(shapes)))
}

func TestATraceHasAllThatVersion1Had(t *testing.T) {
	var text bytes.Buffer
	system := start(t, baton.WithDevices("cpu"), baton.WithTrace(&text))
	newSeries(30, 20, 1).run(t, system, checked...)
	closeErr := system.Close()
	stored, err := os.ReadFile("testdata/trace-v1.json")
	if err := errors.Join(closeErr, err); err != nil {
		t.Fatal(err)
	}
	today := shapesOf(t, text.Bytes())
	for _, shape := range shapesOf(t, stored) {
		if !slices.Contains(today, shape) {
			t.Errorf("a trace no longer has %s", shape)
		}
	}
}
