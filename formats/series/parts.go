package series

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/natural"
	"github.com/pixelbaton/baton/messages"
)

// openParts makes a part of each HDF5 file and of each run of image files. It fails if an input is
// refused, or if none can be read.
func (in *inputs) openParts(ctx context.Context, given []string) error {
	opened := in.dropRepeats(ctx, given)
	var firstLost error
	readable := false
	for rest := in.names; len(rest) > 0; {
		count := 0
		for count < len(rest) && in.isImage(rest[count]) {
			count++
		}
		var p part
		var err error
		if last := max(count, 1) == len(rest); count > 0 {
			slices.SortStableFunc(rest[:count], natural.Compare)
			p, err = in.openImages(ctx, rest[:count], last)
		} else {
			p, err = in.addDataset(ctx, rest[0], opened[rest[0]], last)
		}
		if err != nil && !isLoss(err) {
			return err
		}
		if err != nil && count == 0 {
			p = &images{pages: []page{{file: rest[0], err: err}}}
		}
		readable, firstLost = readable || err == nil, cmp.Or(firstLost, err)
		in.parts, rest = append(in.parts, p), rest[max(count, 1):]
	}
	if !readable {
		return firstLost
	}
	return nil
}

func isLoss(err error) bool {
	return errors.Is(err, messages.ErrMissing) || errors.Is(err, messages.ErrDamaged) || errors.Is(err, errors.ErrUnsupported)
}

type dataset struct{ *nxmx.Dataset }

func (in *inputs) openDataset(ctx context.Context, name string, follow time.Duration, monitors *[]string) (*nxmx.Dataset, error) {
	o := in.options
	return nxmx.Open(ctx, name, nxmx.Options{Mask: o.Mask, MaskFrom: o.MaskFrom, Storage: o.Storage, Monitors: monitors, Follow: follow, Root: o.Root})
}

// addDataset opens a file, unless it is open already and neither followed nor monitored.
func (in *inputs) addDataset(ctx context.Context, name string, opened *nxmx.Dataset, last bool) (_ dataset, err error) {
	var follow time.Duration
	if last {
		follow = in.options.Follow
	}
	if opened == nil || follow > 0 || in.options.monitors() != nil {
		if opened, err = in.openDataset(ctx, name, follow, in.options.Monitors); err != nil {
			return dataset{}, err
		}
	}
	in.datasets, in.warnings = append(in.datasets, opened), append(in.warnings, opened.Warnings()...)
	return dataset{opened}, nil
}

func (d dataset) total() int    { return d.Total() }
func (d dataset) channels() int { return len(d.Channels()) }

func (d dataset) open(first, end int) (formats.Source, func(), error) {
	source, err := d.Range(first, end)
	if err != nil {
		return nil, nil, err
	}
	return source, func() { _ = source.Close() }, nil // which cannot fail
}
