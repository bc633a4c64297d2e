package frames

import (
	"cmp"
	"context"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/profiles"
	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// Outputs say what becomes of the records.
type Outputs struct {
	Console *Console
	Format  sinks.Format
	Lines   sinks.LineOptions

	// Graph has the modules whose results are written.
	Graph []modules.Module

	// Context ends when the run is interrupted. System computes frames again, for the page.
	Context context.Context
	System  *baton.System

	// Settings are those of the job. They may be nil if nothing is served.
	Settings *settings.Live

	// These are as in an [Input].
	Title    string
	Total    int
	Arriving bool
	Files    *series.Source
	Stream   *stream.Source

	// Publish is an address to listen on, and may be empty. PublishSeries adds messages about series.
	Publish       string
	PublishSeries bool

	Serving Serving
	Scans   Scans

	// Results, if it has a path, is the NeXus file.
	Results Results

	// These are files, and may be empty.
	Report, SummaryFile, HotFile, RefinedGeometry, CrystFEL string

	ProfileFiles ProfileFiles

	// Merging, if it has a path, is the MTZ file.
	Merging Merging

	// Settling is nil unless the cell comes from the run's hits.
	Settling *Settling

	// Keeper may be nil. It is closed with the other outputs.
	Keeper *Keeper
}

// ProfileFiles are the Names that profiles are written to. They never replace the Spared files.
type ProfileFiles struct {
	Names  []profiles.Name
	Spared []string
}

// OutputsFor returns the outputs' settings that follow from a graph and its input.
func OutputsFor(graph []modules.Module, input *Input) Outputs {
	lines := sinks.LineOptions{Series: true, Channel: true, Shots: true}
	if files := input.Files; files != nil {
		lines.Series, lines.Channel, lines.File = false, files.HasChannels(), len(files.Names()) > 1
	}
	return Outputs{
		Graph: shown(graph), Lines: lines,
		Title: input.Title, Total: input.Total, Arriving: input.Arriving, Files: input.Files, Stream: input.Stream,
	}
}

func (o *Outputs) live() bool   { return o.Stream != nil }
func (o *Outputs) serves() bool { return o.Serving.Address != "" }

// Interrupted reports whether the run has been.
func (o *Outputs) Interrupted() bool { return o.Context != nil && o.Context.Err() != nil }

// Describes reports whether any output tells of series.
func (o *Outputs) Describes() bool {
	return o.serves() || o.PublishSeries || cmp.Or(o.Report, o.SummaryFile, o.HotFile) != ""
}

// WantsEnds reports whether any output must know that a series has ended before the next begins.
func (o *Outputs) WantsEnds() bool { return o.Describes() || o.live() && o.ProfileFiles.Names != nil }

// LosesProfile reports whether the graph makes a profile that no output has room for.
func (o *Outputs) LosesProfile() bool {
	_, profile := find[detector.Profile](o.Graph)
	return profile && o.ProfileFiles.Names == nil && o.Format == sinks.Table && cmp.Or(o.Results.Path, o.Report, o.Serving.Address, o.Publish) == ""
}
