package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/mask"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/pipefile"
)

// maxAdded bounds what one patch reads.
const maxAdded = 16

type maskKeys struct {
	File   string   `toml:"file" help:"A mask under the root, in place of the input's: .npy, TIFF, EDF, Fit2D, Dioptas or HDF5. Non-zero is masked."`
	Add    []string `toml:"add" help:"Up to 16 such files, whose pixels are masked too. Shapes are in preprocess.add_mask.shapes."`
	Digest string   `toml:"digest" help:"Identifies the pixels of these files. A patch that repeats it keeps the files in use, and any other reads those that it names anew."`
}

// masks returns those of the first node that preprocesses. Any other has the same.
func (s Set) masks() (given *frame.Mask, added []*frame.Mask, ok bool) {
	for i := range s.Graph {
		if preprocess, ok := s.module(i).(detector.Preprocess); ok {
			return preprocess.Mask, cmp.Or(preprocess.AddMask, &detector.AddedMask{}).Masks, true
		}
	}
	return nil, nil, false
}

func (s Set) maskTable() table {
	t := tableOf(maskKeys{Add: s.AddedFrom})
	t["file"], t["digest"] = textOrNil(s.MaskFrom), nil
	if given, added, _ := s.masks(); given != nil || added != nil {
		var identities []string
		for _, m := range append([]*frame.Mask{given}, added...) {
			identities = append(identities, identityOf(m))
		}
		t["digest"] = digestOf(identities)
	}
	return t
}

func identityOf(m *frame.Mask) string {
	if m == nil {
		return "none"
	}
	return fmt.Sprintf("%s %x", sizeOf(m), m.Table().Key())
}

func sizeOf(m *frame.Mask) string {
	width, height := m.Size()
	return fmt.Sprintf("%d rows and %d columns", height, width)
}

func (s *Set) patchMask(value any, root string) error {
	shown := s.maskTable()
	patch, err := patchOf(value, shown)
	if err != nil {
		return err
	}
	keys, err := pipefile.Patch(maskKeys{File: s.MaskFrom, Add: s.AddedFrom}, "mask", changesOf(patch, shown))
	if err != nil {
		return err
	}
	given, added, preprocesses := s.masks()
	r := maskReader{root: root, keeps: repeatsDigest(patch, shown), names: append([]string{s.MaskFrom}, s.AddedFrom...), masks: append([]*frame.Mask{given}, added...)}
	_, namesFile := patch["file"]
	_, namesAdded := patch["add"]
	if r.keeps || len(keys.Add)+len(s.AddedFrom) == 0 {
		namesAdded = !slices.Equal(keys.Add, s.AddedFrom)
	}
	if r.keeps || keys.File == "" {
		namesFile = keys.File != s.MaskFrom
	}
	switch {
	case !namesFile && !namesAdded:
		return nil
	case !preprocesses:
		return errors.New("this run has no preprocess node to take a mask")
	case namesAdded && len(keys.Add) > maxAdded:
		return refuse("add", "is a list of %d, and must have at most %d", len(keys.Add), maxAdded)
	}
	if namesFile {
		if given = nil; keys.File != "" {
			if given, err = r.read(keys.File); err != nil {
				return under("file", err)
			}
		}
	}
	if namesAdded {
		added = nil
		for i, name := range keys.Add {
			m, err := r.read(name)
			if err != nil {
				return under(fmt.Sprint("add.", i), err)
			}
			added = append(added, m)
		}
	}
	for i, m := range added {
		if first := cmp.Or(given, added[0]); sizeOf(m) != sizeOf(first) {
			return fmt.Errorf("%s has %s, and %s has %s", keys.Add[i], sizeOf(m), cmp.Or(keys.File, keys.Add[0]), sizeOf(first))
		}
	}
	s.MaskFrom, s.AddedFrom = keys.File, keys.Add
	s.setMasks(given, added)
	return nil
}

func (s *Set) setMasks(given *frame.Mask, added []*frame.Mask) {
	common := s.commonGeometry()
	for i := range s.Graph {
		if preprocess, ok := withAddedMask(s.module(i), common).(detector.Preprocess); ok {
			preprocess.Mask, preprocess.AddMask = given, new(*preprocess.AddMask)
			preprocess.AddMask.Masks = added
			s.setModule(i, withoutEmptyMask(preprocess, common))
		}
	}
}

// A maskReader knows the masks in use, by their names.
type maskReader struct {
	root  string
	keeps bool // those, without reading them again
	names []string
	masks []*frame.Mask
}

// read returns a mask in use in place of another of its content.
func (r maskReader) read(name string) (*frame.Mask, error) {
	i := slices.Index(r.names, name)
	inUse := name != "" && i >= 0 && i < len(r.masks)
	switch {
	case inUse && r.keeps:
		return r.masks[i], nil
	case r.root == "":
		return nil, errNoRoot
	}
	read, err := mask.ReadUnder(r.root, name)
	if err != nil && new(detector.Region).UnmarshalText([]byte(name)) == nil {
		return nil, fmt.Errorf("%q is a shape, and belongs in preprocess.add_mask.shapes", name)
	} else if err != nil {
		return nil, hintAtDigest(err, inUse)
	}
	if i := slices.IndexFunc(r.masks, func(m *frame.Mask) bool { return identityOf(m) == identityOf(read) }); i >= 0 {
		return r.masks[i], nil
	}
	return read, nil
}
