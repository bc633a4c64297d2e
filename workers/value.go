package workers

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"unsafe"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules"
)

// A value is what one node measured, with the name of its type.
type value struct {
	_          struct{} `cbor:",toarray"`
	Node, Type string
	Fields     cbor.RawMessage

	// Lists has the memory of the lists of plain records, which CBOR would take far longer to read.
	// Layout is a hash of how those lie in it.
	Lists  [][]byte
	Layout uint32
}

// A valueType says how the values of one type travel.
type valueType struct {
	reflect.Type

	// lists has the index of each field that travels as memory. An empty one is the value itself.
	lists  [][]int
	layout uint32
}

// declaredType finds the lists. Only a declared result has any, since another may have an encoding of its own.
func declaredType(kind reflect.Type) *valueType {
	t := &valueType{Type: kind}
	consider := func(list reflect.Type, index []int) {
		if list.Kind() != reflect.Slice || list.Elem().Size() == 0 {
			return
		}
		if layout, plain := layoutOfPlain(list.Elem()); plain {
			t.lists, t.layout = append(t.lists, index), crc32.Update(t.layout, crc32.IEEETable, fmt.Append(nil, index, layout))
		}
	}
	if consider(kind, nil); kind.Kind() == reflect.Struct {
		for field := range kind.Fields() {
			if field.IsExported() {
				consider(field.Type, field.Index)
			}
		}
	}
	return t
}

// layoutOfPlain spells out a type, if it holds no pointer.
func layoutOfPlain(kind reflect.Type) (layout string, plain bool) {
	switch kind.Kind() {
	case reflect.Array:
		layout, plain = layoutOfPlain(kind.Elem())
		return fmt.Sprintf("[%d]%s", kind.Len(), layout), plain
	case reflect.Struct:
		for field := range kind.Fields() {
			member, plain := layoutOfPlain(field.Type)
			if !plain {
				return "", false
			}
			layout += fmt.Sprintf("%s %d %s;", field.Name, field.Offset, member)
		}
		return "{" + layout + "}", true
	}
	return fmt.Sprint(kind.Kind(), kind.Size()), kind.Kind() <= reflect.Complex128
}

func listIn(value reflect.Value, index []int) reflect.Value {
	if index == nil {
		return value
	}
	return value.FieldByIndex(index)
}

func memoryOf(list reflect.Value) []byte {
	return unsafe.Slice((*byte)(list.UnsafePointer()), list.Len()*int(list.Type().Elem().Size()))
}

// A typeName has no node for a type that any may measure.
type typeName struct{ node, name string }

// valueTypes are those that a job's nodes may measure.
type valueTypes map[typeName]*valueType

// declaredTypes returns the results of a graph's nodes, and those of Baton's modules, which a program's own may pass on.
func declaredTypes(graph []modules.Module) (valueTypes, error) {
	types := valueTypes{}
	add := func(node string, module modules.Module) error {
		results, err := modules.ResultsOf(module)
		for _, result := range results {
			kind := reflect.TypeOf(result.Value)
			types[typeName{node, kind.String()}] = declaredType(kind)
		}
		return err
	}
	for _, entry := range builtIn().Entries {
		if err := add("", entry.Module); err != nil {
			return nil, err
		}
	}
	for i, node := range modules.NamesOf(graph) {
		if err := add(node, graph[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", node, err)
		}
	}
	return types, nil
}

// register adds the types of values that no module declares.
func (t valueTypes) register(examples []any) {
	for _, example := range examples {
		if kind := reflect.TypeOf(example); kind != nil && t[typeName{name: kind.String()}] == nil {
			t[typeName{name: kind.String()}] = &valueType{Type: kind}
		}
	}
}

func (t valueTypes) find(node, name string) *valueType {
	if kind := t[typeName{node, name}]; kind != nil {
		return kind
	}
	return t[typeName{name: name}]
}

func (t valueTypes) pack(measured baton.Measurement) (packed value, err error) {
	packed.Node = measured.Node
	if measured.Value != nil {
		packed.Type = reflect.TypeOf(measured.Value).String()
	}
	if kind := t.find(packed.Node, packed.Type); kind != nil && kind.lists != nil && kind.Type == reflect.TypeOf(measured.Value) {
		rest := reflect.New(kind.Type).Elem()
		rest.Set(reflect.ValueOf(measured.Value))
		for _, index := range kind.lists {
			packed.Lists = append(packed.Lists, memoryOf(listIn(rest, index)))
			listIn(rest, index).SetZero()
		}
		packed.Layout, measured.Value = kind.layout, rest.Interface()
	}
	packed.Fields, err = encoding.Marshal(measured.Value)
	return packed, err
}

func (t valueTypes) unpack(packed value) (any, error) {
	kind := t.find(packed.Node, packed.Type)
	switch {
	case packed.Type == "":
		return nil, nil
	case kind == nil:
		return nil, fmt.Errorf("a module measured a %s: add one to the pool's Values, or declare it among the module's Results", packed.Type)
	case packed.Layout != kind.layout || len(packed.Lists) != len(kind.lists):
		return nil, fmt.Errorf("a worker's %s has other fields than this program's: run one version on all machines", packed.Type)
	}
	target := reflect.New(kind.Type)
	if err := decoding.Unmarshal(packed.Fields, target.Interface()); err != nil {
		return nil, fmt.Errorf("a worker's %s cannot be read: %w", packed.Type, err)
	}
	for i, memory := range packed.Lists {
		list := listIn(target.Elem(), kind.lists[i])
		size := int(list.Type().Elem().Size())
		if len(memory)%size != 0 {
			return nil, fmt.Errorf("a worker's %s has a list that ends within a record", packed.Type)
		}
		if memory != nil { // a copy, because the memory may not be aligned for the records
			list.Set(reflect.MakeSlice(list.Type(), len(memory)/size, len(memory)/size))
			copy(memoryOf(list), memory)
		}
	}
	return target.Elem().Interface(), nil
}
