package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/develop"
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/cmd/baton/internal/pictures"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/imaging"
	"github.com/pixelbaton/baton/modules/photo"
	"github.com/pixelbaton/baton/modules/pipefile"
)

type runCommand struct {
	Pipeline string   `arg:"" name:"pipeline.toml" help:"A pipeline file. develop and frames print theirs with --print-pipeline."`
	Inputs   []string `arg:"" name:"input" help:"PNG, JPEG, TIFF or .npy files, raw photos, folders of either, or what baton frames takes."`

	maskFlags
	frameFlags
	pictureFlags
	placeFlags
}

func (*runCommand) Help() string {
	return `The pipeline decides what the inputs are: detector frames if it has preprocess, raw photos if it develops them, and else pictures. Photos and pictures may be given as folders.

Pictures and photos take --out, as a picture or a folder, and the flags under Pictures. What imaging modules measure is printed as a table, or with --json or --csv. Detector frames take the other flags.

Examples:

	baton run count.toml cells.png --json
	baton run shrink.toml slide.tif --out small.tif
	baton run mine.toml card --out pictures
	baton run spots.toml scan_master.h5 --json`
}

func registry() modules.Registry {
	return photo.Registry().With(detector.Registry().Entries...).With(crystal.Registry().Entries...).With(imaging.Registry().Entries...)
}

func printPipeline(env *environment, graph []modules.Module) error {
	return pipefile.Write(env.stdout, graph, registry())
}

func (c *runCommand) Run(env *environment) error {
	graph, err := pipefile.ReadFile(c.Pipeline, registry())
	if errors.As(err, new(*pipefile.Error)) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(graph, detector.Registry().Has):
		return c.runFrames(env, graph)
	case slices.ContainsFunc(graph, crystal.Registry().Has):
		return usagef("%s needs spots, from the modules preprocess and spots", c.Pipeline)
	case !slices.ContainsFunc(graph, onlyForPhotos):
		return c.runPictures(env, graph, pictureFiles)
	case goesBeyondDeveloping(graph):
		return c.runPictures(env, graph, rawPhotos)
	}
	return c.runPhotos(env, graph)
}

// An inputKind is what a pipeline reads.
type inputKind int

const (
	pictureFiles inputKind = iota
	rawPhotos
	detectorFrames
)

func onlyForPhotos(module modules.Module) bool {
	return photo.Registry().Has(module) && !imaging.Registry().Has(module)
}

// goesBeyondDeveloping reports whether a photo's graph has an imaging module that is not a photo's too, or any after encode.
func goesBeyondDeveloping(graph []modules.Module) bool {
	encoded := false
	for _, module := range graph {
		if imaging.Registry().Has(module) && (encoded || !photo.Registry().Has(module)) {
			return true
		}
		_, encodes := modules.AsNode(module).Module.(photo.Encode)
		encoded = encoded || encodes
	}
	return false
}

func (c *runCommand) runPhotos(env *environment, graph []modules.Module) error {
	if c.Mask != "" || c.AddMask != nil || c.hasFrameFlagsBeyond(frameFlags{Out: c.Out}) {
		return usagef("%s develops photos, so the flags for detector frames do not apply", c.Pipeline)
	}
	encode, err := develop.Encoding(graph)
	if err != nil {
		return usagef("%s: %w", c.Pipeline, err)
	}
	usual := picture.JPEG
	if encode.Depth == 16 {
		usual = picture.TIFF
	}
	destination, err := c.destination(c.Out, usual)
	if err != nil {
		return err
	}
	return developAll(env, &c.placeFlags, graph, c.Inputs, destination)
}

func (c *runCommand) runFrames(env *environment, graph []modules.Module) error {
	writesPictures := slices.ContainsFunc(graph, imaging.Registry().Has) && (picture.FormatOf(c.Out) != "" || c.Format != "" || strings.HasSuffix(c.Out, "/"))
	if !writesPictures && c.pictureFlags != (pictureFlags{Force: c.Force}) || slices.ContainsFunc(graph, onlyForPhotos) {
		return usagef("%s processes detector frames, so the modules and flags for photos do not apply", c.Pipeline)
	}
	if err := c.check(c.Inputs, c.Force && !writesPictures); err != nil {
		return err
	}
	given, added, err := c.masks()
	if err != nil {
		return err
	}
	graph = frames.WithMasks(graph, given, added)
	for i, module := range graph {
		node := modules.AsNode(module)
		if preprocess, ok := node.Module.(detector.Preprocess); ok {
			// A file printed with no analysis has stats_only, which later additions contradict.
			preprocess.StatsOnly = preprocess.StatsOnly && len(graph) == 1 && !c.keepsPixels() && (c.Keep == "" || preprocess.Sum == 0)
			node.Module = preprocess
			graph[i] = node
		}
	}
	if writesPictures {
		return c.runPictures(env, graph, detectorFrames)
	}
	if last := graph[len(graph)-1:]; imaging.Registry().Has(last[0]) && !pictures.Measures(last) {
		env.notef("%s ends in a picture, which is written only with --out NAME.tif or NAME.npy", c.Pipeline)
	}
	return c.processFrames(env, &c.frameFlags, frames.Job{Graph: graph, MaskFrom: c.Mask, AddedFrom: c.addedFiles(), LimitFrom: c.Pipeline}, c.Inputs)
}

// printPipeline prints the analysis that the flags ask for. A mask belongs to the input, and is left out.
func (c *framesCommand) printPipeline(env *environment) error {
	if c.Mask != "" || c.addedFiles() != nil {
		env.notef("a pipeline file holds no mask: give --mask and the files of --add-mask to baton run")
		c.Mask, c.AddMask = "", slices.DeleteFunc(c.AddMask, func(part maskPart) bool { return part.file != "" })
	}
	analysis, err := c.wanted(env)
	if err != nil {
		return err
	}
	graph, err := analysis.Graph()
	if err != nil {
		return usageError{err}
	}
	return printPipeline(env, graph)
}
