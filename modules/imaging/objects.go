package imaging

import (
	"fmt"
	"image"
	"math"
	"slices"
	"sort"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/label"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Objects finds the connected pixels of a grey picture that are not 0, and measures an [ObjectList]. Its
// picture has each object's label as int32, from 1 in the order of their first pixels, and 0 elsewhere.
type Objects struct {
	Connectivity int `toml:"connectivity" help:"4 joins the pixels that share an edge, and 8 also those that share a corner." enum:"4,8" default:"4"`
	MinArea      int `toml:"min_area" help:"Objects of fewer pixels are left out." min:"0"`
}

// MaxListed is how many objects are listed. Any more are only counted and labelled.
const MaxListed = 500_000

// An ObjectList holds the objects of a picture.
type ObjectList struct {
	Count int

	// Objects is nil if they are more than MaxListed.
	Objects []Object
}

// shownObjects has an unknown list, and not an empty one, where there are too many.
type shownObjects struct {
	Count   int       `result:"objects" width:"8" help:"How many there are."`
	Objects *[]Object `result:"object_list" hide:"table" help:"The objects, unless they are over 500,000."`
}

func showObjects(value any) any {
	list := value.(ObjectList)
	if list.Count > len(list.Objects) {
		return shownObjects{Count: list.Count}
	}
	return shownObjects{list.Count, &list.Objects}
}

// An Object is some connected pixels. The first pixel's centre is (0, 0). The intensities are NaN if the
// node has only a mask, whose pixels have moved since it was made.
type Object struct {
	Label int   `result:"label" help:"Its sample in the picture of labels."`
	Area  int64 `result:"area" unit:"pixel" help:"How many pixels it has."`

	X float64 `result:"x" unit:"pixel" digits:"12" help:"The column of its centroid."`
	Y float64 `result:"y" unit:"pixel" digits:"12" help:"The row of its centroid."`

	Left   int32 `result:"left" unit:"pixel" help:"The first column of its box."`
	Top    int32 `result:"top" unit:"pixel" help:"The first row of its box."`
	Width  int32 `result:"width" unit:"pixel" help:"That of its box."`
	Height int32 `result:"height" unit:"pixel" help:"That of its box."`

	Intensity float64 `result:"intensity" whole:"true" digits:"12" help:"The sum of its intensities."`
	Mean      float64 `result:"mean" digits:"12" help:"Their mean."`
	Min       float64 `result:"min" whole:"true" help:"The least of them."`
	Max       float64 `result:"max" whole:"true" help:"The greatest of them."`
}

func isMask(picture modules.Image) bool {
	_, ok := picture.Meta.(plain.Mask)
	return ok
}

// Ports implements a module's optional method.
func (Objects) Ports() modules.Ports {
	return modules.Ports{Sample: messages.Int32, Inputs: []modules.Port{{Name: "mask"}, {
		Name: "intensity", Help: "By default, the picture that was thresholded.",
		Behind: func(picture modules.Image) bool { return picture.Meta == plain.Mask{} },
	}}}
}

// Traits implements a module's optional method.
func (Objects) Traits() modules.Traits { return whole() }

// Results implements a module's optional method.
func (Objects) Results() []modules.Result {
	return []modules.Result{{Value: ObjectList{}, View: showObjects}}
}

// Output implements [modules.Module].
func (o Objects) Output(inputs []modules.Image) (modules.Image, error) {
	out, err := plain.Like(o, inputs, 2)
	if err != nil {
		return out, err
	} else if channels := max(out.Channels, inputs[1].Channels); channels > 1 {
		return out, fmt.Errorf("takes grey pictures, and has one of %d channels: put a channels node before the threshold", channels)
	}
	out.Sample, out.Space, out.Frames = messages.Int32, messages.NoSpace, max(out.Frames, inputs[1].Frames)
	if !isMask(out) {
		out.Meta = plain.Mask{}
	}
	return out, nil
}

func (o Objects) rule() label.Rule {
	return label.Rule{Corners: o.Connectivity == 8, LeastArea: int64(o.MinArea)}
}

// Plan implements [modules.Module].
func (o Objects) Plan(step *modules.Step) error {
	intensity := step.Inputs[1].Image
	o.rule().Plan(step, step.Inputs[0].Bounds(), func(found label.Found) any {
		if err := tooMany(found); err != nil {
			return err
		}
		count := 0
		for i := range found.Objects {
			count = max(count, int(found.Objects[i].Label))
		}
		return listOf(count, found.Objects, intensity)
	})
	return nil
}

func tooMany(found label.Found) error {
	if found.Count <= len(found.Objects) {
		return nil
	}
	return fmt.Errorf("there are %d objects of any size in %v, and the limit is %d: smooth the picture, or open its mask", found.Count, found.Area, label.MaxObjects)
}

// listOf describes so many objects, which are those that have a label.
func listOf(count int, found []label.Object, intensity modules.Image) ObjectList {
	if count > MaxListed {
		return ObjectList{Count: count}
	}
	objects, sample := make([]Object, 0, count), sampleOf(intensity)
	for _, o := range found {
		if o.Label == 0 {
			continue
		}
		area := float64(o.Area)
		described := Object{
			Label: int(o.Label), Area: o.Area, X: float64(o.SumX) / area, Y: float64(o.SumY) / area,
			Left: o.Left, Top: o.Top, Width: o.Right - o.Left + 1, Height: o.Bottom - o.Top + 1,
			Intensity: o.Sum, Mean: o.Sum / area, Min: sample.Value(o.Least), Max: sample.Value(o.Greatest),
		}
		if nan := math.NaN(); isMask(intensity) || math.IsNaN(described.Min) {
			described.Intensity, described.Mean, described.Min, described.Max = nan, nan, nan, nan
		}
		objects = append(objects, described)
	}
	return ObjectList{count, objects}
}

// Survey implements [modules.Surveyor].
func (o Objects) Survey(inputs []modules.Image, picture bool) *modules.Survey {
	join := o.rule().NewJoin(inputs[0].Width, MaxListed, picture)
	return &modules.Survey{
		Measure: measure(func(step *modules.Step) {
			o.rule().Plan(step, step.Area(), func(found label.Found) any {
				if err := tooMany(found); err != nil {
					return err
				}
				found.Objects, found.Sides = slices.Clone(found.Objects), slices.Clone(found.Sides)
				return found
			})
		}),
		Add: func(found any) { join.Add(found.(label.Found)) },
		Finish: func() (any, modules.Module) {
			count, objects, tiles := join.Finish()
			return listOf(count, objects, inputs[1]), labels{o, tiles}
		},
	}
}

// labels makes the picture of a survey's objects. A region needs all of each tile that it touches, since
// only then are its objects found as they were.
type labels struct {
	of    Objects
	tiles []label.Tile
}

func (labels) Traits() modules.Traits { return tiled(0) }

func (l labels) Output(inputs []modules.Image) (modules.Image, error) { return l.of.Output(inputs) }

func (l labels) touching(region image.Rectangle) (tiles []label.Tile) {
	first := sort.Search(len(l.tiles), func(i int) bool { return l.tiles[i].Area.Max.Y > region.Min.Y })
	for i := first; i < len(l.tiles) && l.tiles[i].Area.Min.Y < region.Max.Y; i++ {
		if l.tiles[i].Area.Overlaps(region) {
			tiles = append(tiles, l.tiles[i])
		}
	}
	return tiles
}

func (l labels) Needs(region image.Rectangle, _ []modules.Image) []image.Rectangle {
	area := region
	for _, tile := range l.touching(region) {
		area = area.Union(tile.Area)
	}
	return []image.Rectangle{area, region}
}

func (l labels) Plan(step *modules.Step) error {
	l.of.rule().Paint(step, l.touching(step.Output.Region))
	return nil
}
