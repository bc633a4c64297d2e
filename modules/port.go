package modules

import (
	"fmt"
	"reflect"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// maxNamedOutputs limits those of one module.
const maxNamedOutputs = 64

// Ports are what a module may say of its inputs and outputs, by having a method Ports() Ports.
// A graph refuses a connection between ports of different types. A module that declares no inputs
// takes pictures.
type Ports struct {
	Inputs []Port

	// Sample is that of the module's own picture, if it is always the same.
	Sample messages.Sample

	// Outputs are those besides that picture. Later nodes take them as "node.name".
	Outputs []Port
}

// A Port is one input or output: a list of records, or else a picture.
type Port struct {
	Name, Help string

	// Record is a zero value of the type of a list's records, which holds no pointers.
	Record any

	// Sample is that of a picture, or 0 for any.
	Sample messages.Sample

	// Describe does for an output what [Module.Output] does for the module's own picture. It gives a
	// list by [ListOf]. Without it, a picture is like the first input, but for its Sample.
	Describe func(inputs []Image) (Image, error)

	// Behind lets a node leave out this input, after the first. It is then the picture that the first
	// was made from: the engine goes back from that one, by first inputs of one size, while Behind holds.
	Behind func(Image) bool
}

// PortsOf returns a module's ports, or the zero Ports if it declares none.
func PortsOf(module Module) Ports {
	if declared, ok := module.(interface{ Ports() Ports }); ok {
		return declared.Ports()
	}
	return Ports{}
}

// Type spells what passes through the port, such as "a list of spots.Spot".
func (p Port) Type() string {
	switch {
	case p.Record != nil:
		return fmt.Sprintf("a list of %T", p.Record)
	case p.Sample != 0:
		return fmt.Sprintf("a picture of %v", p.Sample)
	}
	return "a picture"
}

func (p Port) takes(output Port) bool {
	return reflect.TypeOf(p.Record) == reflect.TypeOf(output.Record) && (p.Sample == 0 || output.Sample == 0 || p.Sample == output.Sample)
}

// portOf returns the type of an image.
func portOf(m *Image) Port {
	if m.Record != nil {
		return Port{Record: m.Record}
	}
	return Port{Sample: m.Sample}
}

func (p Ports) check() error {
	if len(p.Outputs) > maxNamedOutputs {
		return fmt.Errorf("has %d outputs, and the limit is %d", len(p.Outputs), maxNamedOutputs)
	}
	named := map[string]bool{"": true}
	for _, port := range p.Outputs {
		switch {
		case named[port.Name]:
			return fmt.Errorf("each of its outputs needs a name of its own, and one has %q", port.Name)
		case port.Record == nil:
		case port.Describe == nil:
			return fmt.Errorf("its list %s needs a Describe, to say how many records it can have", port.Name)
		case !isPlain(reflect.TypeOf(port.Record)):
			return fmt.Errorf("its list %s has records of %T, which are empty or hold pointers", port.Name, port.Record)
		}
		named[port.Name] = true
	}
	return nil
}

// isPlain reports whether values of a type can lie in a device's memory.
func isPlain(kind reflect.Type) bool {
	switch kind.Kind() {
	case reflect.Array:
		return kind.Len() > 0 && isPlain(kind.Elem())
	case reflect.Struct:
		for field := range kind.Fields() {
			if !isPlain(field.Type) {
				return false
			}
		}
		return kind.NumField() > 0
	}
	return kind.Kind() <= reflect.Complex128
}

func (p *Port) describe(inputs []Image) (m Image, err error) {
	switch {
	case p.Describe != nil:
		m, err = p.Describe(inputs)
	case len(inputs) > 0:
		if m = inputs[0]; p.Sample != 0 {
			m.Sample = p.Sample
		}
	}
	if m = whole(m); err == nil && (m.Bytes() <= 0 || !p.takes(portOf(&m))) {
		err = fmt.Errorf("declares its output %s as %s, and describes it as %v", p.Name, p.Type(), m)
	}
	return m, err
}

// ListOf describes a list that has so many records at most, in all the frames of a batch together.
// It keeps the frames' size and Meta, for whoever takes the list.
func ListOf[T any](frames Image, most int) Image {
	var record T
	frames.Record = record
	frames.Packed = listBytes(frames, most)
	return frames
}

func listBytes(list Image, records int) int64 {
	return list.ListHeader() + int64(records)*list.RecordBytes()
}

// A List is a list's buffer as the Go form of a kernel sees it.
type List[T any] struct {
	// Ends says for each frame where its records stop. They begin where those of the frame before stop.
	Ends    []uint32
	Records []T
}

// ViewList returns the buffer of a list of so many frames, without a copy.
func ViewList[T any](buffer []byte, frames int) List[T] {
	return List[T]{kernels.View[uint32](buffer)[:frames], kernels.View[T](buffer[Image{Frames: frames}.ListHeader():])}
}

// Frame returns the records of one frame.
func (l List[T]) Frame(frame int) []T {
	if frame == 0 {
		return l.Records[:l.Ends[0]]
	}
	return l.Records[l.Ends[frame-1]:l.Ends[frame]]
}
