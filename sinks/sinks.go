// Package sinks writes a pipeline's results as JSON lines, CSV, a table or a NeXus file, and keeps its
// frames, as the baton command does. It is for users' programs:
//
//	sink, err := sinks.NewLines(os.Stdout, sinks.JSON, graph, sinks.LineOptions{})
//	for result, err := range pipeline.Stream(ctx, source) {
//		err = sink.Add(result)
//	}
//	err = sink.Close()
//
// A sink knows no module. It writes what the graph's modules declare as a [modules.Result], and nothing
// of a module that declares none. docs/results.md describes the formats.
package sinks

import (
	"cmp"
	"errors"
	"strings"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
)

// A Sink takes a stream's results in order, from one goroutine, and keeps no more of one than [baton.Result.Detach] does.
// It may read the measurements until Close, so copy a list before you change it.
type Sink interface {
	Add(result *baton.Result) error

	// Close writes what is left, and returns the first failure to write.
	Close() error
}

// A Status is the fate of a frame.
type Status string

// The statuses. Failed means that the fault was not the input's.
const (
	OK      Status = "ok"
	Damaged Status = "damaged"
	Missing Status = "missing"
	Failed  Status = "failed"
)

// StatusOf returns what the sinks write of a result's error.
func StatusOf(err error) (status Status, cause string) {
	switch {
	case err == nil:
		return OK, ""
	case errors.Is(err, baton.ErrMissing):
		status = Missing
	case errors.Is(err, baton.ErrDamaged):
		status = Damaged
	default:
		status = Failed
	}
	return status, strings.TrimPrefix(err.Error(), string(status)+": ")
}

// A source says where a frame came from. It is empty but for a detector's frames.
type source struct{ series, uniqueID, channel, file string }

func metaOf(result *baton.Result) *frame.Meta {
	if meta, _ := result.Input.Meta.(*frame.Meta); meta != nil && meta.Series != nil {
		return meta
	}
	return nil
}

func sourceOf(result *baton.Result) source {
	meta := metaOf(result)
	if meta == nil {
		return source{}
	}
	return source{series: meta.Series.Name, uniqueID: meta.Series.UniqueID, channel: meta.Series.Channel, file: cmp.Or(meta.File, meta.Series.Name)}
}
