package modules

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/pixelbaton/baton/messages"
)

// maxDepth stops the walk through settings that refer to themselves.
const maxDepth = 64

// digest hashes a value with its types, its unexported fields and all that it points to, so that
// no setting can change without changing a key.
func digest(settings any) (messages.Key, error) {
	var e encoder
	e.value(reflect.ValueOf(settings), 0)
	return messages.KeyOf(e.data), e.err
}

type encoder struct {
	data []byte
	err  error
}

func (e *encoder) number(n uint64) {
	e.data = binary.LittleEndian.AppendUint64(e.data, n)
}

func (e *encoder) text(s string) {
	e.number(uint64(len(s)))
	e.data = append(e.data, s...)
}

func (e *encoder) value(v reflect.Value, depth int) {
	switch {
	case e.err != nil:
	case depth > maxDepth:
		e.err = fmt.Errorf("its settings nest more than %d deep", maxDepth)
	case !v.IsValid() || v.IsZero():
		e.data = append(e.data, 0)
	default:
		e.data = append(e.data, 1)
		e.content(v, depth+1)
	}
}

func (e *encoder) content(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
	case v.CanInt():
		e.number(uint64(v.Int()))
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.number(math.Float64bits(v.Float()))
	case kind == reflect.String:
		e.text(v.String())
	case kind == reflect.Interface:
		e.text(v.Elem().Type().PkgPath() + " " + v.Elem().Type().String())
		e.value(v.Elem(), depth)
	case kind == reflect.Pointer:
		e.value(v.Elem(), depth)
	case v.Type() == reflect.TypeFor[messages.Table]():
		e.value(v.FieldByName("key"), depth)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			e.value(v.Field(i), depth)
		}
	case kind == reflect.Slice || kind == reflect.Array:
		e.list(v, depth)
	case kind == reflect.Map:
		e.pairs(v, depth)
	default:
		e.err = fmt.Errorf("a setting of type %v cannot be part of a cache key", v.Type())
	}
}

func (e *encoder) list(v reflect.Value, depth int) {
	e.number(uint64(v.Len()))
	// A slice of numbers may be a whole picture, so hash its memory in one go.
	if element := v.Type().Elem(); v.Kind() == reflect.Slice && element.Kind() <= reflect.Complex128 {
		key := messages.KeyOf(unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(element.Size())))
		e.data = append(e.data, key[:]...)
		return
	}
	for i := range v.Len() {
		e.value(v.Index(i), depth)
	}
}

func (e *encoder) pairs(v reflect.Value, depth int) {
	var pairs [][]byte
	for key, value := range v.Seq2() {
		pair := encoder{err: e.err}
		pair.value(key, depth)
		pair.value(value, depth)
		pairs, e.err = append(pairs, pair.data), pair.err
	}
	slices.SortFunc(pairs, bytes.Compare)
	e.number(uint64(len(pairs)))
	e.data = append(e.data, bytes.Join(pairs, nil)...)
}
