package filter

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/kernels"
)

// template takes the members of Settings, the types of samples, and the user's code.
const template = `typedef struct { %[1]s i32 unused_; } Settings;
typedef struct { i32 x, y, width, height, channels; u32 stride; } Window;
typedef struct { Window in, out; Settings settings; } Params;

FUNCTION u64 place_(Window w, int x, int y, int c) {
    return ((u64)clamp(y - w.y, 0, w.height - 1) * w.width + clamp(x - w.x, 0, w.width - 1)) * w.channels + c;
}
#define at(x, y, c) input_[place_(window_, x, y, c)]

FUNCTION %[3]s compute_(GLOBAL const %[2]s *input_, Window window_, Settings settings, int x, int y, int c) {
#line 1
%[4]s
}

KERNEL run_filter(GLOBAL const %[2]s *in, GLOBAL %[3]s *out, Params p) {
    if (GLOBAL_X >= p.out.width || GLOBAL_Y >= p.out.height) return;
    int x = p.out.x + GLOBAL_X, y = p.out.y + GLOBAL_Y;
    for (int c = 0; c < p.out.channels; c++)
        out[(u64)GROUP_Z * p.out.stride + place_(p.out, x, y, c)] = compute_(in + (u64)GROUP_Z * p.in.stride, p.in, p.settings, x, y, c);
}
`

// inDialect spells a Go type of sample as the prelude does.
var inDialect = strings.NewReplacer("float32", "float", "uint", "u", "int", "i")

func sourceOf(settings reflect.Type, in, out, body string) string {
	var members strings.Builder
	for _, field := range fieldsOf(settings) {
		kind := "i32"
		if reflect.Zero(field.Type).CanFloat() {
			kind = "float"
		}
		fmt.Fprintf(&members, "%s %s; ", kind, field.Name)
	}
	return fmt.Sprintf(template, &members, inDialect.Replace(in), inDialect.Replace(out), body)
}

// fieldsOf returns the settings that a GPU sees.
func fieldsOf(settings reflect.Type) (fields []reflect.StructField) {
	if settings.Kind() != reflect.Struct {
		return nil
	}
	for field := range settings.Fields() {
		if kind := field.Type.Kind(); field.IsExported() && kind >= reflect.Bool && kind <= reflect.Float64 {
			fields = append(fields, field)
		}
	}
	return fields
}

func wordOf(value reflect.Value) uint32 {
	switch {
	case value.CanFloat():
		return math.Float32bits(float32(value.Float()))
	case value.CanInt():
		return uint32(value.Int())
	case value.CanUint():
		return uint32(value.Uint())
	case value.Bool():
		return 1
	}
	return 0
}

func passes[S any](given any, target kernels.Target) []kernels.Pass {
	p := given.(*params[S])
	words, settings := slices.Concat(kernels.BytesOf(&p.in), kernels.BytesOf(&p.out)), reflect.ValueOf(&p.settings).Elem()
	for _, field := range fieldsOf(settings.Type()) {
		words = binary.NativeEndian.AppendUint32(words, wordOf(settings.FieldByIndex(field.Index)))
	}
	across := min(32, target.MaxThreads)
	down := min(8, target.MaxThreads/across)
	return []kernels.Pass{{
		Entry: "run_filter", Params: binary.NativeEndian.AppendUint32(words, 0), Threads: [3]int{across, down},
		Groups: [3]int{kernels.GroupsFor(int(p.out.Width), across), kernels.GroupsFor(int(p.out.Height), down), p.frames},
	}}
}
