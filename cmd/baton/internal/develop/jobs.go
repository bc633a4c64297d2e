package develop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/internal/outfile"
)

// A Destination says where and how pictures are written.
type Destination struct {
	// Path is a picture's file, if it has a picture's extension and is no folder. Otherwise it is
	// the folder in which each picture takes its input's name.
	Path string

	// Format is that of the pictures in a folder. It defaults to Usual.
	Format, Usual picture.Format
	Quality       int

	Force, SkipExisting bool

	// Spared lists files that are read besides the inputs, and so must not be overwritten either.
	Spared []string
}

// A Job is one input and the picture to make of it.
type Job struct {
	Input, Output string
	Skip          bool // the picture is there already
}

// A Plan is a batch that has passed every check that needs no work.
type Plan struct {
	Jobs    []Job
	Options picture.Options
}

// Pending returns the jobs that are not skipped.
func (p *Plan) Pending() []Job {
	return slices.DeleteFunc(slices.Clone(p.Jobs), func(job Job) bool { return job.Skip })
}

// Resolve returns the format of the pictures, and whether Path is their one file.
func (d Destination) Resolve() (format picture.Format, single bool, err error) {
	named := picture.FormatOf(d.Path)
	info, err := os.Stat(d.Path)
	switch {
	case err == nil && info.IsDir(), strings.HasSuffix(d.Path, "/"):
	case named != "" && d.Format != "" && d.Format != named:
		return "", false, fmt.Errorf("--format %s contradicts the extension of %s", d.Format, d.Path)
	case named != "":
		return named, true, nil
	case err == nil || looksLikeFile(d.Path):
		return "", false, fmt.Errorf("--out %s is neither a folder nor a .jpg, .png, .tif, .npy or .ppm file; to make a folder of that name, end it with /", d.Path)
	}
	return cmp.Or(d.Format, d.Usual), false, nil
}

// looksLikeFile tells photo.webp from a folder such as 2024.07.
func looksLikeFile(path string) bool {
	extension := strings.TrimPrefix(filepath.Ext(path), ".")
	return len(extension) <= len("webp") && extension != "" && !strings.ContainsAny(extension[:1], "0123456789")
}

// Plan names each input's picture, and refuses a batch that would overwrite anything it should not.
func (d Destination) Plan(inputs []string) (*Plan, error) {
	format, single, err := d.Resolve()
	if err != nil {
		return nil, err
	}
	if single && len(inputs) > 1 {
		return nil, fmt.Errorf("%d inputs would all write %s: give --out a folder", len(inputs), d.Path)
	}
	plan := &Plan{Options: picture.Options{Format: format, Quality: d.Quality, Replace: d.Force}}
	// Memory cards and network shares ignore case, so two names that differ only in it are one.
	writers := map[string]string{}
	for _, input := range inputs {
		job := Job{Input: input, Output: d.Path}
		if !single {
			job.Output = filepath.Join(d.Path, strings.TrimSuffix(filepath.Base(input), filepath.Ext(input))+"."+string(format))
		}
		name := strings.ToLower(job.Output)
		if other, taken := writers[name]; taken {
			return nil, fmt.Errorf("%s and %s would both write %s", other, input, job.Output)
		}
		writers[name] = input
		plan.Jobs = append(plan.Jobs, job)
	}
	return plan, d.checkExisting(plan.Jobs)
}

// ErrExists is wrapped by the refusal to overwrite a picture.
var ErrExists = errors.New("exists: use --force to overwrite, or --skip-existing to resume")

func (d Destination) checkExisting(jobs []Job) error {
	inputs := map[outfile.FileID]bool{}
	for _, input := range slices.Concat(InputsOf(jobs), d.Spared) {
		if info, err := os.Stat(input); err == nil {
			inputs[outfile.IDOf(info)] = true
		}
	}
	for i, job := range jobs {
		info, err := os.Lstat(job.Output)
		switch {
		case err != nil:
		case inputs[outfile.IDOf(info)]: // some cameras' raw files end in .tif
			return fmt.Errorf("%s is an input, and would be overwritten", job.Output)
		case d.SkipExisting:
			jobs[i].Skip = true
		case !d.Force:
			return fmt.Errorf("%s %w", job.Output, ErrExists)
		}
	}
	return nil
}
