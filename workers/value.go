package workers

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules/detector"
)

// A value is what one module measured, with the name of its type.
type value struct {
	_      struct{} `cbor:",toarray"`
	Type   string
	Fields cbor.RawMessage

	// List is the memory of a long list of spots or bins, which CBOR would take far longer to read.
	List []byte
}

func packValue(measured any) (packed value, err error) {
	if measured != nil {
		packed.Type = reflect.TypeOf(measured).String()
	}
	switch m := measured.(type) {
	case detector.SpotList:
		packed.List, m.Spots = kernels.AsBytes(m.Spots), nil
		measured = m
	case detector.RadialProfile:
		packed.List, m.Bins = kernels.AsBytes(m.Bins), nil
		measured = m
	}
	packed.Fields, err = encoding.Marshal(measured)
	return packed, err
}

type valueTypes map[string]reflect.Type

func newValueTypes(examples []any) valueTypes {
	builtIn := []any{detector.Stats{}, detector.CRC32(0), detector.SpotList{}, detector.RadialProfile{}, detector.RegionSums{}}
	types := valueTypes{}
	for _, example := range slices.Concat(builtIn, examples) {
		if kind := reflect.TypeOf(example); kind != nil {
			types[kind.String()] = kind
		}
	}
	return types
}

func (t valueTypes) unpack(packed value) (any, error) {
	kind := t[packed.Type]
	switch {
	case packed.Type == "":
		return nil, nil
	case kind == nil:
		return nil, fmt.Errorf("a module measured a %s: add one to the pool's Values", packed.Type)
	}
	target := reflect.New(kind)
	if err := decoding.Unmarshal(packed.Fields, target.Interface()); err != nil {
		return nil, fmt.Errorf("a worker's %s cannot be read: %w", packed.Type, err)
	}
	switch m := target.Interface().(type) {
	case *detector.SpotList:
		m.Spots = listOf[detector.Spot](packed.List)
	case *detector.RadialProfile:
		m.Bins = listOf[detector.Bin](packed.List)
	}
	return target.Elem().Interface(), nil
}

// listOf copies, because the memory may not be aligned for T.
func listOf[T any](memory []byte) []T {
	if memory == nil {
		return nil
	}
	list := make([]T, len(memory)/int(reflect.TypeFor[T]().Size()))
	copy(kernels.AsBytes(list), memory)
	return list
}
