package filter

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/kernels"
)

// A layout is the struct in which a GPU sees the settings. Each member lies at a multiple of its
// size, as CUDA and OpenCL both have it.
type layout struct {
	members []member
	bytes   int
}

type member struct {
	name, kind          string // kind is as the prelude spells it
	field, offset, size int
}

func layoutOf(settings reflect.Type) (l layout) {
	for i := 0; settings.Kind() == reflect.Struct && i < settings.NumField(); i++ {
		field := settings.Field(i)
		m := member{name: field.Name, field: i, size: int(field.Type.Size())}
		switch zero := reflect.Zero(field.Type); {
		case !field.IsExported():
			continue
		case zero.CanInt():
			m.kind = fmt.Sprint("i", 8*m.size)
		case zero.CanUint():
			m.kind = fmt.Sprint("u", 8*m.size)
		case zero.CanFloat():
			m.kind, m.size = "float", 4
		case zero.Kind() == reflect.Bool:
			m.kind, m.size = "i32", 4
		default:
			continue
		}
		m.offset = kernels.GroupsFor(l.bytes, m.size) * m.size
		l.members, l.bytes = append(l.members, m), m.offset+m.size
	}
	l.bytes = kernels.GroupsFor(l.bytes, 8)*8 + 8
	return l
}

// declaration ends with a member that fixes the struct's alignment, and keeps it from being empty.
func (l layout) declaration() string {
	var members strings.Builder
	for _, m := range l.members {
		fmt.Fprintf(&members, "%s %s; ", m.kind, m.name)
	}
	return "typedef struct { " + members.String() + "i64 unused_; } Settings;\n"
}

// put writes the settings into so many bytes as the layout has. Hosts and GPUs are little-endian.
func (l layout) put(into []byte, settings reflect.Value) {
	for _, m := range l.members {
		place := into[m.offset:][:m.size]
		switch value := settings.Field(m.field); {
		case value.CanInt():
			copy(place, kernels.BytesOf(new(value.Int())))
		case value.CanUint():
			copy(place, kernels.BytesOf(new(value.Uint())))
		case value.CanFloat():
			copy(place, kernels.BytesOf(new(float32(value.Float()))))
		case value.Bool():
			place[0] = 1
		}
	}
}

// adapters stand in for the functions that would not take an integer setting as they take an int.
// OpenCL refuses min(i64, int), so like_ gives one argument the type that it has in common with
// another, and evaluates it alone. The functions on bits take 32 of them, as CUDA's do, and
// its pow takes no other integer than an int.
const adapters = `#define like_(a, b) (0 ? (b) : (a))
#define min_(a, b) min(like_(a, b), like_(b, a))
#define max_(a, b) max(like_(a, b), like_(b, a))
#define clamp_(a, b, c) clamp(like_(a, like_(b, c)), like_(b, like_(a, c)), like_(c, like_(a, b)))
#define clz_(a) clz((i32)(a))
#define popcount_(a) popcount((i32)(a))
#define as_float_(a) as_float((i32)(a))
#ifdef __OPENCL_VERSION__
#define pow_ pow
#else
template <class A, class B> FUNCTION auto pow_(A a, B b) {
    if constexpr (B(1) / 2 == 0) return pow(a, (int)b);
    else return pow(a, b);
}
#endif
`

var (
	adapted = []string{"min", "max", "clamp", "clz", "popcount", "as_float", "pow"}

	// token matches a comment, a setting, a name with its opening bracket, or a lone bracket.
	token = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|\bsettings\s*\.\s*(\w+)|(\w*)\s*\(|\)`)
)

// adapt turns to an adapter each call whose arguments have a setting that is no int or float. It leaves
// the others alone, since an adapter repeats its arguments' text, which in a long chain would explode.
func (l layout) adapt(body string) string {
	type call struct {
		name    string
		nameEnd int
		unusual bool
	}
	unusual := func(m member) bool { return m.kind != "i32" && m.kind != "float" }
	hidden := strings.Contains(body, "#define") && slices.ContainsFunc(l.members, unusual) // a macro may bring a setting anywhere
	open, ends := []call{{}}, []int(nil)
	for _, at := range token.FindAllStringSubmatchIndex(body, -1) {
		inner := &open[len(open)-1]
		switch {
		case at[2] >= 0:
			inner.unusual = inner.unusual || slices.ContainsFunc(l.members, func(m member) bool { return m.name == body[at[2]:at[3]] && unusual(m) })
		case at[4] >= 0:
			open = append(open, call{body[at[4]:at[5]], at[5], hidden})
		case body[at[0]] == ')' && len(open) > 1:
			if inner.unusual && slices.Contains(adapted, inner.name) {
				ends = append(ends, inner.nameEnd)
			}
			if open = open[:len(open)-1]; inner.unusual && inner.name != "at" && inner.name != "at2" {
				open[len(open)-1].unusual = true
			}
		}
	}
	slices.Sort(ends)
	for _, end := range slices.Backward(ends) {
		body = body[:end] + "_" + body[end:]
	}
	return body
}
