package develop

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/shard"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/internal/outfile"
)

// A Destination says where and how pictures are written.
type Destination struct {
	// Path is a picture's file, if it has a picture's extension and is no folder. Otherwise it is
	// the folder in which each picture takes its input's name.
	Path string

	// Name, if set, names the pictures in the folder instead. Subfolders is that of [Found], and nil unless the inputs are raws.
	Name       *Template
	Subfolders map[string]string

	// Format is that of the pictures in a folder. It defaults to Usual.
	Format, Usual picture.Format
	Quality       int

	Force, SkipExisting, Location bool

	// Spared lists files that are read besides the inputs, and so must not be overwritten either.
	Spared []string
}

// A Job is one input and the picture to make of it.
type Job struct {
	Input, Output string
	Skip          bool // the picture is there already

	// Err says why the input could not be read for its picture's name. There is no Output then.
	Err error
}

// A Plan is a batch that has passed every check that needs no work.
type Plan struct {
	Jobs    []Job
	Folder  string // has all the pictures in or below it
	Options picture.Options
}

// Pending returns the jobs that are neither skipped nor failed.
func (p *Plan) Pending() []Job {
	return slices.DeleteFunc(slices.Clone(p.Jobs), func(job Job) bool { return job.Skip || job.Err != nil })
}

// Skipped counts the pictures that are there already.
func (p *Plan) Skipped() (count int) {
	for _, job := range p.Jobs {
		if job.Skip {
			count++
		}
	}
	return count
}

// Failures returns the errors of the jobs that have failed already.
func (p *Plan) Failures() (errs []error) {
	for _, job := range p.Jobs {
		if job.Err != nil {
			errs = append(errs, job.Err)
		}
	}
	return errs
}

// Resolve returns the format of the pictures, and whether Path is their one file.
func (d Destination) Resolve() (format picture.Format, single bool, err error) {
	named := picture.FormatOf(d.Path)
	info, err := os.Stat(d.Path)
	switch {
	case err == nil && info.IsDir(), strings.HasSuffix(d.Path, "/"):
	case named != "" && d.Name != nil:
		return "", false, fmt.Errorf("--name names the pictures in a folder, and --out %s is one picture", d.Path)
	case named != "" && d.Format != "" && d.Format != named:
		return "", false, fmt.Errorf("--format %s contradicts the extension of %s", d.Format, d.Path)
	case named != "":
		return named, true, nil
	case err == nil || looksLikeFile(d.Path):
		return "", false, fmt.Errorf("--out %s is neither a folder nor a .jpg, .png, .tif, .npy or .ppm file; to make a folder of that name, end it with /", d.Path)
	}
	if d.Name == nil || d.Name.extension == "" {
		return cmp.Or(d.Format, d.Usual), false, nil
	} else if format = picture.FormatOf(d.Name.extension); d.Format != "" && d.Format != format {
		return "", false, fmt.Errorf("--format %s contradicts the extension of --name", d.Format)
	}
	return format, false, nil
}

// looksLikeFile tells photo.webp from a folder such as 2024.07.
func looksLikeFile(path string) bool {
	extension := strings.TrimPrefix(filepath.Ext(path), ".")
	return len(extension) <= len("webp") && extension != "" && !strings.ContainsAny(extension[:1], "0123456789")
}

// A Refusal is an error that other arguments would mend.
type Refusal struct{ error }

// Plan names each input's picture, refuses a batch that would overwrite anything it should not, and keeps
// one share. Names must be distinct in the whole batch, but the pictures of other shares may exist by now.
func (d Destination) Plan(ctx context.Context, inputs []string, share shard.Share) (*Plan, error) {
	format, single, err := d.Resolve()
	if err != nil {
		return nil, Refusal{err}
	}
	if single && len(inputs) > 1 {
		return nil, Refusal{fmt.Errorf("%d inputs would all write %s: give --out a folder", len(inputs), d.Path)}
	}
	plan := &Plan{Folder: filepath.Dir(d.Path), Options: picture.Options{Format: format, Quality: d.Quality, Replace: d.Force, Location: d.Location}}
	jobs := make([]Job, len(inputs))
	for i, input := range inputs {
		if jobs[i].Input = input; single {
			jobs[i].Output = d.Path
		}
	}
	if !single {
		plan.Folder, err = d.Path, d.name(ctx, jobs, format)
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(d.checkDistinct(jobs), d.checkSpared(jobs)); err != nil {
		return nil, err
	}
	first, end := share.Of(len(jobs))
	plan.Jobs = jobs[first:end]
	return plan, d.checkExisting(plan.Jobs)
}

func (d Destination) checkSpared(jobs []Job) error {
	inputs := map[outfile.FileID]bool{}
	for _, input := range slices.Concat(InputsOf(jobs), d.Spared) {
		if info, err := os.Stat(input); err == nil {
			inputs[outfile.IDOf(info)] = true
		}
	}
	for _, job := range jobs {
		if info, err := os.Lstat(job.Output); err == nil && inputs[outfile.IDOf(info)] { // some cameras' raw files end in .tif
			return Refusal{fmt.Errorf("%s is an input, and would be overwritten", job.Output)}
		}
	}
	return nil
}

func (d Destination) checkExisting(jobs []Job) error {
	for i, job := range jobs {
		switch _, err := os.Lstat(job.Output); {
		case err != nil:
		case d.SkipExisting:
			jobs[i].Skip = true
		case !d.Force:
			return fmt.Errorf("%s exists: use --force to overwrite, or --skip-existing to resume", job.Output)
		}
	}
	return nil
}
