package stream

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestASeriesEndsBeforeTheNextBegins(t *testing.T) {
	b := newBench(t, Options{Series: 2})
	system, err := baton.Start(baton.WithDevices("cpu"))
	if err != nil {
		t.Fatal(err)
	}
	defer system.Close()
	pipe, err := system.Pipeline(detector.Preprocess{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	b.send(startOf(1, 2), frameOf(1, 0), frameOf(1, 1), endOf(1))
	var got []string
	for result, err := range pipe.Stream(ctx, b.source, baton.WithSeriesEnds()) {
		if err != nil {
			t.Fatalf("%v, after %q", err, got)
		}
		if got = append(got, fmt.Sprint(result.Frame, result.EndsSeries)); len(got) == 3 {
			b.send(startOf(2, 1), frameOf(2, 0), endOf(2))
		}
	}
	if want := []string{"0 false", "1 false", "1 true", "0 false", "0 true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
