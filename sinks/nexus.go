package sinks

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// NeXusOptions describe a run. All may be left out.
type NeXusOptions struct {
	// Title and Command, with the program's name first, are recorded.
	Title   string
	Command []string

	// Inputs are the files that the run reads, none of which may be the output.
	Inputs []string

	// Keep picks the frames whose pictures the file holds. Those are of int32 or float32, and need [baton.WithOutput].
	Keep func(*baton.Result) bool

	// Bitshuffle compresses them with bitshuffle and LZ4 instead of gzip. That is faster, and readers need the plug-in.
	Bitshuffle bool

	// Origin says where a frame came from and how it was treated. The default is what its source says,
	// so give one if the graph has a mask, limit or geometry of its own.
	Origin func(*baton.Result) nexus.Origin

	// Renumbered gives a frame's [nexus.Frame.Renumbered].
	Renumbered func(*baton.Result) int
}

// NeXus is a sink that writes an HDF5 file, as [nexus.Writer] does.
type NeXus struct {
	writer         *nexus.Writer
	options        NeXusOptions
	catalogue      *catalogue
	frames, series *sheet

	// settled says that the file has taken all that a frame of the catalogue's settings can have.
	settled bool

	// floats says whether the last frame that was OK held those, and images gives the type of the file's pictures.
	floats bool
	images messages.Sample
}

// NewNeXus starts a file for the results of a graph. It replaces only an empty file or earlier results,
// and those only at the first result or at Close.
func NewNeXus(path string, graph []modules.Module, options NeXusOptions) (*NeXus, error) {
	c, err := newCatalogue(graph, 0)
	if err != nil {
		return nil, err
	}
	s := &NeXus{options: options}
	if s.arrange(c); options.Origin == nil {
		s.options.Origin = originOf
	}
	run, err := describeRun(graph, s.frames, options.Title, options.Command, options.Inputs)
	if err != nil {
		return nil, err
	}
	run.Bitshuffle = options.Bitshuffle
	if s.writer, err = nexus.Create(path, run); err != nil {
		return nil, err
	}
	return s, nil
}

func describeRun(graph []modules.Module, frames *sheet, title string, command, inputs []string) (run nexus.Options, err error) {
	run = nexus.Options{Inputs: inputs, Title: title, Command: shellLine(command), NoStats: frames.fixedParts().Stats == nil}
	if build, ok := debug.ReadBuildInfo(); ok {
		run.Version = build.Main.Version
	}
	run.Settings, err = settingsOf(graph)
	return run, err
}

func (s *NeXus) arrange(c *catalogue) {
	s.catalogue, s.frames, s.series, s.settled = c, newSheet(&c.frames, ""), newSheet(&c.series, "results/"), false
}

// Takes reports whether the file has a place for a result. It has none once new settings change a profile's bins,
// range, errors or cake, the regions' names, or a result's type, dimensions or unit, or once its pictures or regions change between
// integers and floats. Add would then fail, and a new file can take the result.
// Takes changes nothing, and is quick while the settings stay.
func (s *NeXus) Takes(result *baton.Result) bool {
	version := result.Settings.Version
	retyped := result.Err == nil && !result.EndsSeries && holdsFloats(result) != s.floats
	if version == s.catalogue.version && !retyped && (version == 0 || s.settled && !result.EndsSeries) {
		return true
	}
	if retyped && s.images != 0 && s.images != result.Output.Image.Sample {
		return false
	}
	trial := *s
	next, err := s.catalogue.after(result.Settings)
	if next != nil {
		trial.arrange(next)
	}
	var row nexus.Frame
	switch {
	case err != nil || trial.catalogue.of(result.EndsSeries).read(result) != nil:
		return true // no file would do better, and Add says why
	case result.EndsSeries:
		trial.series.fill(&row)
		return s.writer.Outline().AdmitSeries(row.Results) == nil
	}
	trial.frames.fill(&row)
	return s.writer.Outline().Admit(version, row) == nil
}

func holdsFloats(result *baton.Result) bool { return result.Input.Sample == messages.Float32 }

// Add writes a frame's row, or a series'.
func (s *NeXus) Add(result *baton.Result) error {
	if err := s.follow(result.Settings); err != nil {
		return err
	}
	if err := s.catalogue.of(result.EndsSeries).read(result); err != nil {
		return err
	}
	status, cause := StatusOf(result.Err)
	row := nexus.Frame{Number: result.Frame, Summed: result.Reduced, Status: string(status), Cause: cause, Origin: s.options.Origin(result)}
	if result.EndsSeries {
		return s.addSeries(row, result.Settings.Version)
	}
	if s.options.Renumbered != nil {
		row.Renumbered = s.options.Renumbered(result)
	}
	if meta := metaOf(result); meta != nil {
		row.Shot = shotOf(result, meta.Shots)
	}
	if status == OK && s.options.Keep != nil && s.options.Keep(result) {
		picture := result.Output.Image
		if result.Output.Bytes == nil || picture.Sample != messages.Int32 && picture.Sample != messages.Float32 || picture.Channels != 1 || picture.Packed > 0 {
			return fmt.Errorf("frame %d cannot be kept: that needs baton.WithOutput, and a picture of one channel of int32 or float32", result.Frame)
		}
		if s.images, row.Origin.Width, row.Origin.Height = picture.Sample, picture.Width, picture.Height; s.images == messages.Float32 {
			row.FloatPixels = kernels.View[float32](result.Output.Bytes)
		} else {
			row.Pixels = kernels.View[int32](result.Output.Bytes)
		}
	}
	if status == OK {
		s.floats = holdsFloats(result)
	}
	s.frames.fill(&row)
	s.settled = s.settled || s.frames.whole()
	return s.writer.Add(row)
}

// follow takes up new settings.
func (s *NeXus) follow(settings baton.Settings) error {
	next, text, err := s.catalogue.reconfigured(settings)
	if next == nil {
		return err
	}
	s.arrange(next)
	return s.writer.Reconfigure(next.version, text)
}

func (s *NeXus) addSeries(row nexus.Frame, version int) error {
	s.series.fill(&row)
	row.Results.Values = append(slices.Clip(row.Results.Values),
		nexus.Value{Path: "last_frame", Data: []int64{int64(row.Number)}},
		nexus.Value{Path: "series", Data: []string{row.Origin.Series}},
		nexus.Value{Path: "channel", Data: []string{row.Origin.Channel}},
		nexus.Value{Path: "file", Data: []string{row.Origin.File}},
		nexus.Value{Path: "cause", Data: []string{row.Cause}},
		nexus.Value{Path: "settings", Data: []int64{int64(version)}})
	return s.writer.AddSeries(row.Results)
}

// Close implements [Sink].
func (s *NeXus) Close() error { return s.writer.Close() }

// Discard is Close for a run that was refused. If no result was added, it leaves the path as it was.
func (s *NeXus) Discard() error { return s.writer.Discard() }

func originOf(result *baton.Result) nexus.Origin {
	from := sourceOf(result)
	origin := nexus.Origin{Channel: from.channel, File: cmp.Or(from.file, result.Name), Width: result.Input.Width, Height: result.Input.Height}
	if meta := metaOf(result); meta != nil {
		series := meta.Series
		origin.Geometry, origin.MaskFrom, origin.Limit, origin.LimitFrom = series.Geometry, series.MaskFrom, series.Limit, series.LimitFrom
		if !meta.Arrived.IsZero() {
			origin.Series = series.Name
		}
	}
	return origin
}

// shotOf picks a result's shot from those of its batch. A sum's is its first frame's, with the exposure and turn of them all.
func shotOf(result *baton.Result, shots []frame.Shot) *frame.Shot {
	if result.Index >= len(shots) {
		return nil
	}
	shot := shots[result.Index]
	for _, later := range shots[1:min(max(result.Reduced, 1), len(shots))] {
		shot.Exposure, shot.Turn = shot.Exposure+later.Exposure, later.Angle+later.Turn-shot.Angle
		shot.HasAngle = shot.HasAngle && later.HasAngle
	}
	return &shot
}

// shellLine quotes arguments so that a shell would read them back.
func shellLine(args []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,:/=+"
	quoted := slices.Clone(args)
	for i, arg := range args {
		if arg == "" || strings.Trim(arg, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
