package pixelmap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/pixelfile"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// readHDF5 reads a file's frames, or else an array that does not pass for frames, by its name or its type.
func readHDF5(l pixelfile.Limits, name, inside string) (*Map, error) {
	m := mean{limits: l, name: strings.TrimSuffix(name+":"+inside, ":")}
	frames, err := nxmx.Open(context.Background(), m.name, nxmx.Options{Root: l.Root})
	if err == nil {
		defer func() { _ = frames.Close() }() // which cannot fail
		m.files = frames.Files()
		err = m.addFrames(frames)
	} else if array := onlyArray(l.Root, name, inside); array != nil {
		m.files = []string{name, array.File}
		for _, source := range array.Sources() {
			m.files = append(m.files, source.Candidates()...)
		}
		err = m.addArray(array)
	} else if !errors.Is(err, messages.ErrMissing) && !errors.Is(err, messages.ErrDamaged) && !errors.Is(err, errors.ErrUnsupported) {
		err = fmt.Errorf("not usable: %w", err)
	}
	if err != nil {
		return nil, err
	}
	if m.frames == 0 {
		return nil, fmt.Errorf("not usable: %s holds no image", m.name)
	}
	return m.result(), nil
}

func (m *mean) addFrames(frames *nxmx.Dataset) error {
	if channels := len(frames.Channels()); channels > 1 {
		return fmt.Errorf("not usable: %s has %d channels", m.name, channels)
	}
	for {
		batch, err := frames.Next(context.Background(), 1)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = m.addBatch(batch)
		}
		if err != nil {
			return err
		}
	}
}

// addBatch adds a batch of one frame.
func (m *mean) addBatch(batch *messages.Batch) error {
	if batch.Err != nil {
		return batch.Err
	}
	defer batch.Done()
	image, meta := batch.Image, batch.Image.Meta.(*frame.Meta)
	element := input.Element{Bytes: image.Sample.Bytes(), Signed: image.Sample.Signed(), Float: image.Sample == messages.Float32}
	if err := m.admit(1, image.Width, image.Height, element); err != nil {
		return err
	}
	buffer := input.Borrow(int(image.Packed))
	defer input.Recycle(buffer)
	if err := errors.Join(batch.Fill(*buffer)...); err != nil {
		return err
	}
	values := meta.Index.Stored(0, *buffer)
	if meta.Index.Frames()[0].Encoding == preprocess.BitshuffleLZ4 {
		decoded := input.Borrow(len(m.sums) * element.Bytes)
		defer input.Recycle(decoded)
		if err := bitshuffle.Decode(*decoded, values, element.Bytes, bitshuffle.LZ4, 0); err != nil {
			return input.Damaged(meta.File, err)
		}
		values = *decoded
	}
	m.add(values, element, meta.Series)
	return nil
}

// onlyArray returns the array at a path, or the only one under it, or nil.
func onlyArray(root, name, inside string) *h5data.Array {
	tree := h5data.Tree{Root: root}
	defer tree.Close()
	node, err := tree.Find(h5data.Ref{File: name, Path: inside})
	if err != nil {
		return nil
	}
	if !node.IsGroup() {
		array, _ := node.Array() // the reader of frames has said why
		return array
	}
	found, unread := node.Search(func(*h5data.Array) bool { return true })
	if found = tree.Distinct(found); len(found) != 1 || unread != nil || strings.Contains(found[0].Path, "pixel_mask") {
		return nil
	}
	return found[0]
}

func (m *mean) addArray(array *h5data.Array) error {
	reader := h5data.Reader{Root: m.limits.Root, Watch: h5data.NewWatch(nil, m.limits.Root, false)}
	defer reader.Close()
	for plane := range array.Planes() {
		plan, err := reader.Plan(array, plane, 1)
		if err == nil {
			err = m.addPlane(&plan)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mean) addPlane(plan *h5data.Plan) error {
	defer plan.Release()
	element := h5data.ElementOf(plan.Type)
	if _, err := h5data.SampleOf(plan.Type); err != nil && element.Float {
		return input.Unsupported(m.name, err)
	}
	if err := m.admit(1, plan.Width, plan.Height, element); err != nil {
		return err
	}
	values := input.Borrow(len(m.sums) * element.Bytes)
	defer input.Recycle(values)
	if err := plan.Decode(*values); err != nil {
		return err
	}
	m.add(*values, element, &frame.Series{Uncovered: plan.Coverage().Uncovered(plan.Width, plan.Height)})
	return nil
}
