package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/cmd/baton/internal/profiles"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

type framesCommand struct {
	Inputs []string `arg:"" optional:"" name:"input" help:"HDF5 masters or data files, CBF, TIFF, EDF or SMV files, a folder of them, or tcp://HOST:PORT for a live stream."`

	PrintPipeline bool `help:"Print the pipeline as a file for baton run, and process nothing."`

	analysisFlags
	NoSpots bool `group:"Output" help:"Find no spots for --report, --http or a grid scan, which otherwise turn them on."`
	frameFlags
	Force bool `group:"Keeping frames" help:"Replace the files of an earlier --keep of that name."`
	placeFlags
}

func (c *framesCommand) Run(env *environment) error {
	if c.PrintPipeline {
		return c.printPipeline(env)
	}
	if len(c.Inputs) == 0 {
		return usagef("name the input: files, a folder or tcp://HOST:PORT (see baton frames --help)")
	}
	if err := c.check(c.Inputs, c.Force); err != nil {
		return err
	}
	analysis, err := c.wanted(env)
	if err != nil {
		return err
	}
	analysis.Report, analysis.Pixels = c.Report != "" || c.HTTP != "", c.keepsPixels() || c.Keep != "" && c.Sum > 0
	needsSpots := c.OutFrames == frames.KeepHits || c.choosesFrames() || c.HotPixels != ""
	if c.NoSpots && (needsSpots || analysis.Spots != nil || analysis.Index != nil) {
		return usagef("--no-spots contradicts the flags of spots, indexing, hits and hot pixels")
	} else if needsSpots || !c.NoSpots && (analysis.Report || c.centres()) {
		analysis.Spots = cmp.Or(analysis.Spots, &detector.Spots{SkipFloats: !needsSpots && analysis.Index == nil})
	}
	graph, err := analysis.Graph()
	if err != nil {
		return usageError{err}
	}
	job := frames.Job{Graph: graph, MaskFrom: c.Mask, AddedFrom: c.addedFiles(), LimitFrom: "--saturation", Geometry: analysis.Geometry}
	job.GeometryFrom = cmp.Or(c.GeometryFlags.Geometry, c.GeometryFlags.Poni)
	job.CellFrom = c.IndexFlags.Cell.file
	return c.processFrames(env, &c.frameFlags, job, c.Inputs)
}

// centres reports whether the crystals of a grid scan are wanted.
func (c *framesCommand) centres() bool {
	return c.Grid != 0 || (c.Summary != "" || c.PublishSeries) && c.Sum == 0 && frames.RecordsGrid(c.Inputs[0])
}

// wanted returns the analysis that the flags ask for.
func (c *framesCommand) wanted(env *environment) (frames.Analysis, error) {
	if c.ProfileOut != nil || c.Corrections != (correctionFlags{}) && c.Region == nil {
		c.ProfileFlags.Profile = true
	}
	if profile := &c.ProfileFlags; profile.Errors == "" && slices.ContainsFunc(c.ProfileOut, profiles.Name.NeedsErrors) {
		if profile.Errors = detector.ErrorsPoisson; profile.Clip != 0 {
			profile.Errors = detector.ErrorsHybrid // which clips the same pixels as a run with no errors
		}
	}
	analysis, err := c.analysis(env, c.Inputs)
	if err == nil {
		err = c.crystals(&analysis)
	}
	return analysis, err
}

// frameFlags are those of every command that passes detector frames through a graph.
type frameFlags struct {
	Frames        frameRange    `group:"Input" placeholder:"A:B" help:"Only the frames from A up to but not including B, counted from 0. Either may be left out."`
	Follow        bool          `group:"Input" help:"Wait for data files that are still arriving."`
	FollowTimeout time.Duration `group:"Input" placeholder:"TIME" help:"How long --follow waits for a frame before it is missing (1m)."`

	Series        aboveZero     `group:"Live streams" placeholder:"N" help:"End after so many series. The default is to go on until Ctrl-C."`
	Connections   aboveZero     `group:"Live streams" placeholder:"N" help:"Connect so many times (1), for more than about 2 GB/s from a detector with no other client."`
	Forward       string        `group:"Live streams" placeholder:"ADDRESS" help:"Pass every message on unchanged, to a writer that connects here."`
	SeriesTimeout time.Duration `group:"Live streams" placeholder:"TIME" help:"The silence that closes a series with no end message (5m)."`
	Backlog       byteSize      `group:"Live streams" placeholder:"SIZE" help:"How much may wait for analysis (512MiB)."`

	JSON           bool            `group:"Output" xor:"format" help:"Print a JSON line for each frame, and not a table."`
	CSV            bool            `group:"Output" xor:"format" help:"Print CSV."`
	Out            string          `group:"Output" placeholder:"FILE.h5" help:"Write the results as NeXus, with peak lists that CrystFEL reads."`
	OutFrames      frames.Keep     `group:"Output" enum:"none,hits,all" default:"none" placeholder:"none|hits|all" help:"Which preprocessed frames that file also holds."`
	OutCompression string          `group:"Output" enum:"gzip,bitshuffle" default:"gzip" placeholder:"gzip|bitshuffle" help:"Their compression. bitshuffle is faster, and readers need its plug-in."`
	ProfileOut     []profiles.Name `group:"Output" sep:"none" placeholder:"FILE" help:"Write the mean profile of the series as .xy, .xye, .chi, .dat or, as .h5, NXazint1d. A name with {frame:05}, {file} or {sector} gives a file for each. May be repeated."`
	Publish        string          `group:"Output" placeholder:"ADDRESS" help:"Send each JSON line on a ZeroMQ PUB socket. A bare port listens on loopback."`
	PublishSeries  bool            `group:"Output" help:"Also publish the start, the summary and the end of each series."`
	Report         string          `group:"Output" placeholder:"FILE.html" help:"Write a self-contained page of spots, counts and the best frame."`
	Summary        string          `group:"Output" placeholder:"FILE.json" help:"Write each series' summary for programs, with the crystals of a grid scan."`
	HotPixels      string          `group:"Output" placeholder:"FILE.npy" help:"Find the pixels that are strong in nearly every frame of a series, leave them out of the advice to attenuate, and write them as a mask."`
	Grid           aboveZero       `group:"Output" placeholder:"COLUMNS" help:"Each series is a grid scan with so many frames to a row: find its crystals, and show a heat map."`
	Snake          bool            `group:"Output" help:"The grid scan goes back along every second row."`

	serviceFlags   `group:"Service"`
	crystalOutputs `group:"Output of crystals"`
	keepFlags      `group:"Keeping frames"`
	replace        bool
}

// check refuses flags that could not be honoured, before anything is opened.
// It notes whether earlier kept files may be replaced.
func (f *frameFlags) check(inputs []string, force bool) error {
	f.replace = force
	live := slices.ContainsFunc(inputs, frames.IsStream)
	switch {
	case live && len(inputs) > 1:
		return usagef("a stream must be the only input")
	case live && (f.Frames != (frameRange{}) || f.follow() != 0):
		return usagef("--frames and --follow are for files: a stream takes --series")
	case !live && (f.Series != 0 || f.Connections != 0 || f.Forward != "" || f.SeriesTimeout != 0 || f.Backlog != 0):
		return usagef("--series, --connections, --forward, --series-timeout and --backlog are for a stream, such as tcp://HOST:PORT")
	case f.Connections > stream.MaxConnections:
		return usagef("--connections is at most %d", stream.MaxConnections)
	case f.SeriesTimeout < 0 || f.FollowTimeout < 0:
		return usagef("a timeout cannot be negative")
	case f.keepsPixels() && f.Out == "":
		return usagef("--out-frames needs --out")
	case force && f.Keep == "":
		return usagef("--force needs --keep")
	case f.Snake && f.Grid == 0:
		return usagef("--snake needs --grid")
	case f.Grid != 0 && cmp.Or(f.Report, f.HTTP, f.Summary) == "" && !f.PublishSeries:
		return usagef("--grid needs --report or --http, or --summary")
	case f.PublishSeries && f.Publish == "":
		return usagef("--publish-series needs --publish")
	}
	return cmp.Or(f.checkService(live), f.checkKeep(), checkAddress(inputs[0]))
}

func checkAddress(input string) error {
	place, tcp := strings.CutPrefix(input, "tcp://")
	host, port, _ := net.SplitHostPort(place)
	number, err := strconv.ParseUint(port, 10, 16)
	whole := err == nil && number != 0 && host != ""
	if tcp && !whole {
		return usagef("%s is not tcp://HOST:PORT: DECTRIS detectors use port 31001 for Stream V2 and 9999 for V1", input)
	}
	if _, absent := os.Stat(input); !tcp && whole && !strings.Contains(host, "/") && absent != nil {
		return usagef("there is no file %s: name a stream as in tcp://%[1]s", input)
	}
	return nil
}

func (f *frameFlags) keepsPixels() bool {
	return f.OutFrames == frames.KeepHits || f.OutFrames == frames.KeepAll
}

func (f *frameFlags) follow() time.Duration {
	if f.Follow {
		return cmp.Or(f.FollowTimeout, series.DefaultFollow)
	}
	return f.FollowTimeout
}

func (f *frameFlags) open(ctx context.Context, inputs []string, job frames.Job, console *frames.Console) (*frames.Input, error) {
	if frames.IsStream(inputs[0]) {
		if err := frames.CheckStreamMonitors(job.Graph); err != nil {
			return nil, usagef("%w", err)
		}
		options := stream.Options{
			Series: int(f.Series), Connections: int(f.Connections), Forward: f.Forward, Timeout: f.SeriesTimeout, Backlog: int64(f.Backlog),
			Group: frames.GroupOf(job.Graph), Notify: console.Notify,
		}
		if f.Keep != "" {
			options.Spool = filepath.Dir(f.Keep)
		}
		return frames.Dial(inputs[0], options)
	}
	return frames.OpenFiles(ctx, inputs, series.Options{
		First: f.Frames.first, End: f.Frames.end, Follow: f.follow(), Mask: job.Mask(), MaskFrom: job.MaskFrom, Storage: job.Storage(),
		Monitors: new(frames.MonitorsOf(job.Graph)), DecodeOnDevice: true,
	})
}

// read lists the files that no output may replace.
func (f *frameFlags) read(job frames.Job, input *frames.Input) []string {
	files := slices.Concat(input.Paths, job.AddedFrom, frames.CorrectionFiles(job.Graph), []string{job.MaskFrom, job.GeometryFrom, job.CellFrom, f.MergeReference})
	return slices.DeleteFunc(files, func(name string) bool { return name == "" })
}

func (f *frameFlags) outputs(graph []modules.Module, input *frames.Input, console *frames.Console) frames.Outputs {
	outputs := frames.OutputsFor(graph, input)
	outputs.Console, outputs.Publish, outputs.PublishSeries = console, f.Publish, f.PublishSeries
	outputs.Report, outputs.SummaryFile, outputs.HotFile, outputs.Serving = f.Report, f.Summary, f.HotPixels, f.serving(cmp.Or(f.Keep, f.Out))
	outputs.Results.Path, outputs.Results.Keep, outputs.Results.Bitshuffle = f.Out, f.OutFrames, f.OutCompression == "bitshuffle"
	outputs.Results.Command = os.Args
	outputs.RefinedGeometry, outputs.CrystFEL = f.RefinedGeometry, f.CrystFEL
	outputs.Format, outputs.Scans = f.lineFormat(), frames.ScansOf(input, f.grid())
	return outputs
}

func (f *frameFlags) lineFormat() sinks.Format {
	switch {
	case f.JSON:
		return sinks.JSON
	case f.CSV:
		return sinks.CSV
	}
	return sinks.Table
}

// hasFrameFlagsBeyond reports whether any is set other than those that a job takes.
func (f *frameFlags) hasFrameFlagsBeyond(taken frameFlags) bool {
	taken.OutFrames, taken.OutCompression = frames.KeepNone, "gzip" // their defaults
	return !reflect.DeepEqual(*f, taken)
}

func (f *frameFlags) grid() *centring.Grid {
	if f.Grid == 0 {
		return nil
	}
	return &centring.Grid{Columns: int(f.Grid), Snake: f.Snake}
}

// process passes the inputs through a job's graph, to the outputs that the flags ask for.
func (f *frameFlags) process(env *environment, system *baton.System, place placing, job frames.Job, inputs []string) error {
	if f.Grid != 0 && frames.GroupOf(job.Graph) > 1 {
		return usagef("--grid places single frames, so it cannot show sums")
	} else if grid := f.grid(); grid != nil && grid.Validate() != nil {
		return usagef("--grid: %w", grid.Validate())
	}
	merging, err := f.merging(f.Merge)
	if err != nil {
		return err
	}
	console := frames.NewConsole(env.stdout, env.stderr)
	if meant := flagMeant(f.Out); meant != "" {
		console.Notify(fmt.Sprintf("--out writes HDF5, whatever the name: %s will be a NeXus file. %s", f.Out, meant))
	}
	input, err := f.open(env.ctx, inputs, job, console)
	if err != nil {
		return err
	}
	for _, warning := range input.Warnings {
		console.Notify(warning)
	}
	// A stream that is forwarded or kept goes on, since its frames have no other copy.
	spare := input.Stream != nil && (f.Forward != "" || f.Keep != "")
	if err := cmp.Or(f.spareInputs(f.read(job, input)), input.Vet(env.ctx, &job, spare, console.Notify)); err != nil {
		return errors.Join(refusing(err), input.Close())
	}
	settling := frames.NewSettling(job.Graph, console.Notify)
	if input.Arriving {
		job.Settling = settling
	} else if settling != nil {
		if err := place.settle(env.ctx, system, settling, input, console); err != nil {
			return errors.Join(err, input.Close())
		}
		job.Graph = settling.Graph()
	}
	if some, err := place.narrow(env, input, job); !some || err != nil {
		return errors.Join(err, input.Close())
	}
	outputs := f.outputs(job.Graph, input, console)
	outputs.Merging, outputs.Settling, outputs.Results.Inputs = merging, settling, f.read(job, input)
	outputs.ProfileFiles = frames.ProfileFiles{Names: f.ProfileOut, Spared: slices.Concat(outputs.Results.Inputs, []string{f.Out, f.Keep})}
	job.Source, job.Live, job.Settings = input.Source, input.Stream != nil, job.NewSettings()
	job.Pixels, job.Ends = f.keepsPixels(), outputs.WantsEnds()
	if outputs.Context, outputs.System, outputs.Settings = env.ctx, system, job.Settings; place.pool != nil {
		outputs.Serving.Fixed = "workers take their settings when they start, so these cannot change"
	}
	if outputs.LosesProfile() && f.Keep == "" {
		console.Notify("the table has no room for a profile: add --profile-out, --json, --csv, --out or --report")
	}
	switch {
	case f.Keep != "":
		err = f.consumeKeeping(env.ctx, system, place, input, job, outputs)
	case job.Settling != nil: // the frames that wait for a cell get their lines after Ctrl-C too
		work, release := input.Draining(env.ctx)
		defer release()
		err = frames.Consume(place.produce(work, system, job, console), outputs)
	default:
		err = frames.Consume(place.produce(env.ctx, system, job, console), outputs)
	}
	// A stream waits for its writer to take the last messages.
	switch closeErr := unlessInterrupted(env.ctx, closeGrace, input.Close); {
	case errors.Is(closeErr, stream.ErrNotForwarded):
		console.Notify(closeErr.Error())
		err = cmp.Or(err, frames.ErrIncomplete)
	case errors.Is(closeErr, context.Canceled) && f.Forward != "":
		console.Notify("the writer is still behind, so the last frames may not have reached it")
		return closeErr
	case closeErr != nil:
		return closeErr
	}
	if errors.Is(err, frames.ErrIncomplete) {
		return errReported
	}
	return refusing(err)
}

// refusing gives a refusal its exit status.
func refusing(err error) error {
	if errors.As(err, &frames.Refusal{}) {
		return usageError{err}
	}
	return err
}

// flagMeant says what gives the format that the name of a results file suggests, unless that is HDF5.
func flagMeant(out string) string {
	name := strings.TrimSuffix(strings.ToLower(out), ".gz")
	switch filepath.Ext(name) {
	case ".csv", ".tsv", ".xls", ".xlsx":
		return "For CSV, give --csv and redirect stdout"
	case ".json", ".jsonl", ".ndjson":
		return "For JSON lines, give --json and redirect stdout"
	case ".txt", ".log":
		return "For text, redirect stdout, which has a table, or lines with --csv or --json"
	case ".xy", ".xye", ".chi", ".dat", ".fxye", ".gsas", ".iq", ".asc":
		return "For profiles as text, give --profile-out with a name that ends in .xy, .xye, .chi or .dat"
	case ".html", ".htm", ".pdf", ".png", ".jpg", ".jpeg", ".svg":
		return "For a page with plots, give --report FILE.html"
	case ".tif", ".tiff", ".cbf", ".edf", ".img", ".npy", ".npz":
		return "It holds the frames only with --out-frames"
	case ".toml":
		return "For a pipeline file, give --print-pipeline and redirect stdout"
	}
	if name == "-" {
		return "The lines go to stdout in any case, and --csv or --json sets their form"
	}
	return ""
}

// A frameRange has an end of 0 if it runs to the last frame.
type frameRange struct{ first, end int }

func (r *frameRange) UnmarshalText(text []byte) error {
	from, to, ranged := strings.Cut(string(text), ":")
	first, firstErr := strconv.Atoi(cmp.Or(strings.TrimSpace(from), "0"))
	end, endErr := strconv.Atoi(cmp.Or(strings.TrimSpace(to), "0"))
	if !ranged {
		end = first + 1
	}
	if firstErr != nil || endErr != nil || first < 0 || len(text) == 0 || end <= first && strings.TrimSpace(to) != "" {
		return fmt.Errorf("%q is not a range of frames, such as 0:100, which is the first hundred", text)
	}
	*r = frameRange{first, end}
	return nil
}
