package workers

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
	"github.com/pixelbaton/baton/workers/internal/network"
)

// A Photo is a raw file and the picture to make of it.
type Photo struct{ Raw, Picture string }

// Develop has the workers pass photos through a graph that ends in a [photo.Encode], and write the
// pictures. It gives a result for each, in order, whose Err names the file and whose Output has the
// picture's size and no pixels. If there are notices, its Meta has the method Notices of a [photo.Meta].
//
// Pictures that exist are replaced, whatever the options say: a worker that is lost may have written
// one that another must make again.
func (p Pool) Develop(ctx context.Context, photos []Photo, options picture.Options, graph ...modules.Module) iter.Seq2[*baton.Result, error] {
	return p.run(ctx, func(paths *paths) (*job, error) {
		batch, raws := &photosJob{Options: options}, make([]string, len(photos))
		for i, one := range photos {
			raws[i] = paths.absolute(one.Raw)
			batch.Photos = append(batch.Photos, Photo{raws[i], paths.absolute(one.Picture)})
		}
		j, err := newJob(graph, len(photos), raws)
		if err == nil {
			j.Photos = batch
		}
		return j, err
	})
}

type photosJob struct {
	Photos  []Photo
	Options picture.Options
}

// A darkroom develops a worker's photos, several at once.
type darkroom struct {
	*part
	*photosJob
	encode photo.Encode
}

// task also fits the graph to the devices.
func (j *photosJob) task(p *part, graph []modules.Module) (*network.Task, []modules.Module, error) {
	d, found := darkroom{part: p, photosJob: j}, false
	for _, module := range graph {
		if encode, ok := modules.AsNode(module).Module.(photo.Encode); ok {
			d.encode, found = encode, true
		}
	}
	if !found {
		return nil, nil, errors.New("a photo's pipeline must end in an encode module")
	}
	for _, one := range j.Photos {
		if err := d.confine(one); err != nil {
			return nil, nil, err
		}
	}
	if _, err := raw.Open(); err != nil {
		return nil, nil, err
	}
	if hostOnly := p.devices == 1; hostOnly {
		graph = photo.Fuse(graph)
	}
	j.Options.Replace = true
	return &network.Task{Items: len(j.Photos), Depth: p.devices + 1, Run: d.run}, graph, nil
}

func (d darkroom) confine(one Photo) error {
	if picture.FormatOf(one.Picture) == "" {
		return fmt.Errorf("%s is not named as a picture is", one.Picture)
	}
	// The folder is made, and holds the draft, under its cleaned name.
	for _, path := range []string{one.Raw, one.Picture, filepath.Dir(one.Picture)} {
		if err := formats.Confine(path, d.root); err != nil {
			return err
		}
	}
	return nil
}

type developed struct {
	item []byte
	err  error
}

func (d darkroom) run(ctx context.Context, next network.Next, emit func([]byte)) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	line := make(chan chan developed, d.devices)
	running.Go(func() {
		defer close(line)
		for span, err := next(ctx); err == nil; span, err = next(ctx) {
			for number := span.First; number < span.End; number++ {
				done := make(chan developed, 1)
				select {
				case line <- done:
					running.Go(func() { done <- d.develop(ctx, number) })
				case <-ctx.Done():
					return
				}
			}
		}
	})
	for done := range line {
		outcome := <-done
		if outcome.err != nil {
			return outcome.err
		}
		emit(outcome.item)
	}
	return context.Cause(ctx)
}

// develop has an error only if this worker cannot go on. That of a bad file is in the item.
func (d darkroom) develop(ctx context.Context, number int) (outcome developed) {
	defer messages.CatchPanic(&outcome.err)
	one := d.Photos[number]
	// A link may have changed since the job began.
	if err := d.confine(one); err != nil {
		return developed{err: err}
	}
	source, err := raw.Open(one.Raw)
	if err != nil {
		return developed{err: err}
	}
	for computed, err := range d.pipeline.Stream(ctx, source, baton.WithOutput()) {
		if err != nil {
			return developed{err: err}
		}
		if computed.Frame = number; computed.Err == nil {
			if computed.Err = d.save(ctx, computed, one.Picture); cannotWrite(computed.Err) {
				return developed{err: computed.Err}
			}
		} else if loaded := computed.Input.Meta != nil; loaded {
			computed.Err = fmt.Errorf("%s: %w", one.Raw, computed.Err)
		}
		var packed result
		if packed, outcome.err = d.packer.pack(computed); outcome.err == nil {
			outcome.item, outcome.err = encoding.Marshal([]result{packed})
		}
	}
	if ctx.Err() != nil {
		return developed{err: context.Cause(ctx)}
	}
	return outcome
}

func (d darkroom) save(ctx context.Context, computed *baton.Result, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return d.encode.Picture(computed.Input, computed.Output.Image, computed.Output.Bytes).Save(ctx, path, d.Options)
}

// cannotWrite reports whether the fault may be this machine's, and would fail its every picture.
func cannotWrite(err error) bool {
	return slices.ContainsFunc([]error{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EACCES}, func(cause error) bool {
		return errors.Is(err, cause)
	})
}
