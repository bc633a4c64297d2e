package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/calibrate"
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules/detector"
)

type calibrateCommand struct {
	Inputs    []string            `arg:"" name:"input" help:"Pictures of the powder, in any files that baton frames reads. Their frames are added up."`
	Calibrant calibrate.Calibrant `required:"" placeholder:"CeO2|LaB6|Si|AgBh" help:"The powder, by formula or by name. AgBh is silver behenate."`
	Frames    frameRange          `placeholder:"A:B" help:"Only the frames from A up to but not including B, counted from 0. Either may be left out."`

	Out    string `group:"Output" placeholder:"FILE.poni" help:"The refined geometry. By default it goes to stdout, and the fit to stderr."`
	JSON   bool   `group:"Output" help:"Print the fit and the geometry as JSON."`
	Report string `group:"Output" placeholder:"FILE.html" help:"Write a self-contained page of the picture, the fitted rings and their residuals."`

	GeometryFlags geometryFlags `embed:"" group:"Rough geometry"`
	maskFlags
	Saturation aboveZero `group:"Pixels" placeholder:"COUNTS" help:"The least saturated value, in place of the input's."`
	Dark       string    `group:"Pixels" placeholder:"FILE" help:"Subtract this dark from each frame."`
	Flat       string    `group:"Pixels" placeholder:"FILE" help:"Divide by this flat field."`
}

func (*calibrateCommand) Help() string {
	return `Examples:

	baton calibrate ceria.cbf --calibrant CeO2 --out detector.poni --report fit.html
	baton calibrate lab6.tif --calibrant LaB6 --energy 30keV --distance 200mm --pixel-size 172um --beam 490,520 --out detector.poni
	baton calibrate agbh_master.h5 --calibrant AgBh --poni old.poni --out new.poni`
}

func (c *calibrateCommand) Run(env *environment) error {
	if slices.ContainsFunc(c.Inputs, frames.IsStream) {
		return usagef("calibrate reads files: keep the stream's frames with baton frames --keep")
	}
	if err := checkNames(c.files()); err != nil {
		return err
	}
	console := frames.NewConsole(env.stdout, env.stderr)
	exposure, title, err := c.read(env, console.Notify)
	if errors.Is(err, detector.ErrNoGeometry) {
		return usagef("%w; give a rough one with --poni or --geometry, or --distance, --wavelength, --pixel-size and --beam", err)
	} else if err != nil {
		return err
	}
	result, err := calibrate.Calibrate(env.ctx, &exposure.Picture, exposure.Rough, c.Calibrant)
	if err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}
	if err := c.write(env, result, &exposure.Picture, title); err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		console.Notify(warning)
	}
	if exposure.Lost > 0 {
		return errReported
	}
	return nil
}

func (c *calibrateCommand) files() []outputFile {
	return []outputFile{{"--out", c.Out, []string{".poni"}}, {"--report", c.Report, []string{".html", ".htm"}}}
}

// read also refuses outputs that cannot be written, or that are inputs.
func (c *calibrateCommand) read(env *environment, notify func(string)) (exposure *calibrate.Exposure, title string, err error) {
	flags := analysisFlags{
		maskFlags: c.maskFlags, Saturation: c.Saturation, GeometryFlags: c.GeometryFlags, Corrections: correctionFlags{Dark: c.Dark, Flat: c.Flat},
	}
	analysis, err := flags.analysis(env, c.Inputs)
	if err != nil {
		return nil, "", err
	}
	corrections := analysis.Corrections
	analysis.Pixels, analysis.Corrections = true, detector.Corrections{}
	job := frames.Job{Geometry: analysis.Geometry, Notify: notify}
	if job.Graph, err = analysis.Graph(); err != nil {
		return nil, "", usageError{err}
	}
	input, err := frames.OpenFiles(env.ctx, c.Inputs, series.Options{
		First: c.Frames.first, End: c.Frames.end, Mask: job.Mask(), MaskFrom: c.Mask, Storage: cmp.Or(job.Geometry.Setup, &geometry.Setup{}).Storage,
	})
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, input.Close()) }()
	for _, warning := range input.Warnings {
		notify(warning)
	}
	read := outfile.NewInputs(slices.Concat(input.Paths, c.addedFiles(), []string{c.Mask, c.Dark, c.Flat, c.GeometryFlags.Poni, c.GeometryFlags.Geometry}))
	for _, file := range c.files() {
		if file.path == "" {
			continue
		} else if err := cmp.Or(read.Check(file.path), outfile.CheckWhole(file.path)); err != nil {
			return nil, "", usagef("%s: %w", file.flag, err)
		}
	}
	job.Source = input.Source
	err = (&deviceFlags{Device: []string{"cpu"}}).withSystem(env, func(system *baton.System) (err error) {
		if exposure, err = calibrate.Read(env.ctx, system, job); err != nil {
			return err
		}
		return exposure.Correct(corrections.Dark, corrections.Flat)
	})
	return exposure, input.Title, err
}

func (c *calibrateCommand) write(env *environment, result *calibrate.Result, picture *calibrate.Picture, title string) error {
	text, err := poni.Format(result.Calibration, picture.Width, picture.Height)
	if err == nil && c.Out != "" {
		err = outfile.WriteWhole(c.Out, text)
	}
	if err != nil {
		return err
	}
	if c.Report != "" {
		page, err := result.Page(title)
		if err == nil {
			err = outfile.WriteWhole(c.Report, page)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case c.JSON:
		return json.NewEncoder(env.stdout).Encode(result)
	case c.Out == "":
		_, _ = fmt.Fprintln(env.stderr, result.Text()) // a failure has nowhere to be reported
	default:
		text = []byte(result.Text())
	}
	_, err = env.stdout.Write(text)
	return err
}
