// Package modules says what a module is, and binds graphs of modules to images.
//
// A module says what it needs and which kernels to launch. It never allocates, copies, locks or
// frees a buffer: the engine does that.
//
// Users need [Module], [Step], [Node] and what those refer to. [Graph], [Stage], [Plan] and [Binder] are the engine's own.
package modules

import (
	"image"
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/internal/schema"
	"github.com/pixelbaton/baton/messages"
)

// An Image describes the content of a buffer.
type Image = messages.Image

// A Module is one operation of a pipeline. Its fields are its settings, which must not change once
// a pipeline has it. The methods and readers of all of one pipeline's modules run one at a time, on a
// goroutine of that pipeline, so a slow one holds up its own pipeline alone.
type Module interface {
	// Output describes the whole picture that the module makes of the given whole pictures. The
	// engine sets the Region. A module that only measures returns the zero Image.
	Output(inputs []Image) (Image, error)

	// Plan declares the buffers and launches that compute step.Output. It may be called several
	// times for one run, for other devices and tiles, and once before the input has been filled.
	Plan(step *Step) error
}

// Traits are what a module may tell the engine about itself, by having a method Traits() Traits.
type Traits struct {
	// Root marks a module that takes no input.
	Root bool

	// Tiles says that the module can compute any region of its output, so that the engine may tile
	// it and may compute only the part in view. Its inputs then hold at least that region widened by
	// Overlap, or what a Mapper asks for, clipped to their pictures. They may hold more.
	Tiles   bool
	Overlap int

	// Alignment divides the origin of each region of the output and the inputs. Zero counts as 1.
	Alignment int

	// Space is the colour space into which the engine converts the first input.
	Space messages.Space

	// Plain spares that conversion an input that is not RGB or Lab in floats, such as an ordinary file's.
	Plain bool

	// BlendSpace is where the output is blended with the input. Without one, it cannot be.
	BlendSpace messages.Space

	// CPUInPreview keeps the module off the GPU in a preview.
	CPUInPreview bool

	// Ordered has the module take a stream's batches one at a time and in order, so that it can
	// keep state in [Reading.Next]. A batch that fails before it is left out.
	Ordered bool

	// Group, if set, says that the module reduces its input's frames to one. A stream then gathers
	// its frames in batches of so many, and gives one result for each. A graph has one such module.
	Group int

	// Reusable promises that Output and Plan depend only on the settings and on the shape of the
	// inputs, of whose Meta only what a [messages.Shaper] gives counts, and that the kernels are safe on
	// inputs of any content. A stream then plans it once for each shape, and has a GPU run it together
	// with the steps before it. Its readers are called for many batches. The promise is not inherited:
	// a type that embeds another package's module is never reusable, and one that has it in a named field may be.
	Reusable bool

	// Indexed says that the module finds the frames of its first input, which is packed, by [Step.Index].
	// If it is Reusable, it may depend on that index's outline, and not on the input's size in bytes.
	Indexed bool
}

// spaceFor returns the colour space in which the module gets a first input.
func (t Traits) spaceFor(input Image) messages.Space {
	colours := input.Sample == messages.Float32 && (input.Space == messages.RGB || input.Space == messages.Lab)
	if t.Space == messages.NoSpace || t.Plain && !colours {
		return input.Space
	}
	return t.Space
}

// TraitsOf returns a module's traits, or the zero Traits if it declares none. It leaves out Reusable, so
// that a module which passes on another's traits makes no promise about its own Plan.
func TraitsOf(module Module) Traits {
	traits := ownTraits(module)
	traits.Reusable = false
	return traits
}

func ownTraits(module Module) Traits {
	declared, ok := module.(hasTraits)
	if !ok {
		return Traits{}
	}
	traits := declared.Traits()
	traits.Reusable = traits.Reusable && !embedsForeignTraits(reflect.TypeOf(module), nil)
	return traits
}

type hasTraits interface{ Traits() Traits }

// embedsForeignTraits reports whether a type may have its Traits from another package, whose promises
// do not cover the methods that it overrides. outer holds the types that it is embedded in.
func embedsForeignTraits(t reflect.Type, outer []reflect.Type) bool {
	if t = schema.Pointee(t); t.Kind() != reflect.Struct || slices.Contains(outer, t) {
		return false
	}
	for i := range t.NumField() {
		field := t.Field(i)
		if !field.Anonymous {
			continue
		}
		inner := schema.Pointee(field.Type)
		foreign := inner.PkgPath() != t.PkgPath() && reflect.PointerTo(inner).Implements(reflect.TypeFor[hasTraits]())
		if foreign || embedsForeignTraits(inner, append(outer, t)) {
			return true
		}
	}
	return false
}

// A Concluder is an [Traits.Ordered] module that has a value at the end of each series. Each series,
// and each channel of one, starts from the module as the pipeline was given it.
type Concluder interface {
	// Conclude is called on the module that would take the next batch. It must not keep state, which
	// is the last that [Step.State] gave, or nil. A value that is nil is left out.
	Conclude(state []byte) any
}

// A Mapper is a module that moves pixels or changes size.
type Mapper interface {
	// Needs returns the area of each input that a region of the output is computed from.
	Needs(region image.Rectangle, inputs []Image) []image.Rectangle
}

// Needs returns the area of each input that a module must be given for a region of its output.
func Needs(module Module, region image.Rectangle, inputs []Image) []image.Rectangle {
	traits := TraitsOf(module)
	var mapped []image.Rectangle
	if mapper, ok := module.(Mapper); ok && traits.Tiles {
		mapped = mapper.Needs(region, inputs)
	}
	areas := make([]image.Rectangle, len(inputs))
	for i, input := range inputs {
		switch {
		case !traits.Tiles:
			areas[i] = input.Bounds()
		case mapped != nil:
			areas[i] = align(mapped[i].Inset(-traits.Overlap).Intersect(input.Bounds()), traits.Alignment)
		default:
			areas[i] = align(region.Inset(-traits.Overlap).Intersect(input.Bounds()), traits.Alignment)
		}
	}
	return areas
}

func align(area image.Rectangle, step int) image.Rectangle {
	if step > 1 {
		area.Min = area.Min.Div(step).Mul(step)
	}
	return area
}

// A Scaler is the module at which a view's scale takes effect.
type Scaler interface {
	AtScale(scale float64) Module
}

// An Expander is a module that runs as a chain of steps, such as one for a GPU and then one for
// the CPU. The first takes the module's inputs, or only some if its [Ports] name fewer, and the last gives
// its output. Each later step takes the picture of the one before, and then those of the module's inputs
// that its Ports name after that.
type Expander interface {
	Expand() []Module
}

// A Fuser is a module that can do the work of the one before it in the same pass. That one then runs
// only if something else takes its picture. A type that embeds another package's module is no Fuser.
type Fuser interface {
	// After returns the module that does both, or nil. It takes the inputs of the earlier one, which may
	// itself be fused, and then this one's own but for the first.
	After(earlier Module) Module
}

// A Surveyor is a module that needs the whole of a picture, and can go through it tile by tile.
// A type that embeds another package's module is none.
type Surveyor interface {
	// Survey begins with some inputs, and is told whether anything takes its own picture. It returns nil
	// if these settings need no survey.
	Survey(inputs []Image, picture bool) *Survey
}

// A Survey is one pass of a [Surveyor] over the tiles of a picture.
type Survey struct {
	// Measure takes the module's place. It has the trait Tiles, gives no picture, and has one value
	// for the [Step.Area] of each tile.
	Measure Module

	// Add takes those values, for one row of tiles after another, on the goroutine of the stream's consumer.
	Add func(value any)

	// Finish returns the picture's value, if any, and the module that goes on in this one's place: one
	// that makes its picture in tiles, a Surveyor that needs another pass, or nil. A value that is
	// an error fails the picture.
	Finish func() (value any, next Module)
}

// SurveyOf returns a module's survey of some inputs, or nil. It is the engine's.
func SurveyOf(module Module, inputs []Image, picture bool) *Survey {
	if surveyor, ok := module.(Surveyor); ok && !embedsForeignTraits(reflect.TypeOf(module), nil) {
		return surveyor.Survey(inputs, picture)
	}
	return nil
}

// A Converter changes colour spaces. The engine looks for it in the Meta of the image to convert.
type Converter interface {
	// Convert adds the launches that fill to from from. The two have one region.
	Convert(step *Step, from, to Buffer) error
}

// A Blender mixes a module's output with its input.
type Blender interface {
	// Around returns a module that plans the given one, with Step.Run, and then the blend.
	// Its inputs are the module's own and then any that the blend's mask needs.
	Around(module Module) (Module, error)
}

// A Node gives a module a place in a graph. It can stand wherever a module can.
type Node struct {
	Module

	// Name is what other nodes and reports call it. It defaults to the module's type, in lower case.
	Name string

	// Inputs names earlier nodes, their outputs as "node.output", or Source. By default a module takes
	// the last picture before it, and the last list of the type that it declares.
	Inputs []string

	// When names a result of an earlier node that is true or false, such as "spots.hit". The node then
	// runs only on the frames for which it is true, and so do the nodes that take its outputs.
	When string

	Blend Blender
}

// Source is the name by which a node takes the pipeline's input.
const Source = "source"
