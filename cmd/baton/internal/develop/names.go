package develop

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/formats/raw"
)

// name gives each job its Output in the folder, or an Err.
func (d Destination) name(ctx context.Context, jobs []Job, format picture.Format) error {
	extension := "." + string(format)
	if d.Name == nil {
		for i, job := range jobs {
			jobs[i].Output = filepath.Join(d.Path, d.Subfolders[job.Input], stem(job.Input)+extension)
		}
		return nil
	}
	reads := d.Name.needsFacts()
	if reads {
		// A missing LibRaw is one error, and not one for each file.
		if _, err := raw.Open(); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(jobs) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			job, facts := &jobs[i], exif.Facts{}
			if reads {
				facts, job.Err = raw.ReadFacts(job.Input)
			}
			if job.Err == nil {
				job.Output = filepath.Join(d.Path, d.Name.fill(job.Input, facts)+cmp.Or(d.Name.extension, extension))
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// checkDistinct ignores case, as memory cards and network shares do.
func (d Destination) checkDistinct(jobs []Job) error {
	writers := map[string]string{}
	for _, job := range jobs {
		name := strings.ToLower(job.Output)
		if other, taken := writers[name]; taken && job.Err == nil {
			return Refusal{fmt.Errorf("%s and %s would both write %s%s", other, job.Input, job.Output, d.advice(other, job.Input))}
		}
		writers[name] = job.Input
	}
	return nil
}

// advice names a field that tells two raws apart, if there is one.
func (d Destination) advice(a, b string) string {
	if d.Subfolders == nil {
		return ""
	}
	for _, field := range []string{"name", "folder", "ext"} {
		switch of := pathFields[field]; {
		case strings.EqualFold(of(a), of(b)):
		case d.Name == nil && field != "name":
			return fmt.Sprintf(": tell them apart with --name '{name}-{%s}'", field)
		case d.Name != nil && !d.Name.has(func(used string) bool { return used == field }):
			return fmt.Sprintf(": add {%s} to --name", field)
		}
	}
	return ": develop them apart, or tell them apart with --name, by {date} and {time}, say"
}
