package h5file

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

//go:embed testdata/describe.py
var describer string

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// create makes a.h5 in a new current folder.
func create(t *testing.T) *Writer {
	t.Chdir(t.TempDir())
	w := must(Create("a.h5"))
	t.Cleanup(func() { _ = w.Abandon() })
	return w
}

// expect runs a script that describes some groups.
func expect(t *testing.T, script string, want ...string) {
	t.Helper()
	compare(t, filetest.Python(t, ".", describer+script), want...)
}

func compare(t *testing.T, printed string, want ...string) {
	t.Helper()
	got := strings.Split(strings.TrimSpace(printed), "\n\n")
	if len(got) != len(want) {
		t.Fatalf("got %d descriptions, want %d:\n%s", len(got), len(want), printed)
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("description %d is\n%s\nwant\n%s", i, got[i], want[i])
		}
	}
}

// spell is that of describe.py, for a slice.
func spell(values any, dims ...int) string {
	name, data := reflect.TypeOf(values).Elem().Name(), []byte(nil)
	if texts, ok := values.([]string); ok {
		name = "utf-8"
		for _, text := range texts {
			data = append(append(data, text...), 0)
		}
	} else {
		data = must(binary.Append(nil, binary.LittleEndian, values))
	}
	return fmt.Sprintf("%s %v %08x", name, dims, crc32.ChecksumIEEE(data))
}

// A model does random things to a writer, and knows what a reader should then see.
type model struct {
	*rand.Rand
	w     *Writer
	lends bool

	// known has the spelling of all but the tables.
	known  map[string]string
	tables map[string]*modelTable
}

type modelTable struct {
	*Table
	blank reflect.Value
	shape Shape
	rows  []reflect.Value
}

func newModel(w *Writer, seed uint64) *model {
	return &model{Rand: rand.New(rand.NewPCG(seed, 0)), w: w, known: map[string]string{"/": "group"}, tables: map[string]*modelTable{}}
}

var elements = []any{int8(0), int16(0), int32(0), int64(0), uint8(0), uint16(0), uint32(0), uint64(0), float32(0), 0.0, "", "", ""}

func pick[T any](m *model, choices []T) T { return choices[m.IntN(len(choices))] }

func (m *model) values(element reflect.Type, count int) reflect.Value {
	values := reflect.MakeSlice(reflect.SliceOf(element), count, count)
	for i := range count {
		if element.Kind() == reflect.String {
			values.Index(i).SetString(strings.Repeat(pick(m, []string{"a", "é", "%b"}), m.IntN(1<<m.IntN(10))))
		} else {
			values.Index(i).Set(reflect.ValueOf(m.Int64() - 1<<62).Convert(element))
		}
	}
	return values
}

// value returns a scalar or a slice.
func (m *model) value() (value any, spelled string) {
	element := reflect.TypeOf(pick(m, elements))
	if m.IntN(2) == 0 {
		values := m.values(element, 1)
		return values.Index(0).Interface(), spell(values.Interface())
	}
	values := m.values(element, m.IntN(5))
	return values.Interface(), spell(values.Interface(), values.Len())
}

func (m *model) paths(accept func(spelled string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.known)), func(at string) bool { return strings.Contains(at, "@") || !accept(m.known[at]) })
}

// place returns a path, and forgets what was there.
func (m *model) place() string {
	at := path.Join(pick(m, m.paths(func(s string) bool { return s == "group" })), pick(m, strings.Fields("a ab b c d e f g h i j ü")))
	for known := range m.known {
		if known == at || strings.HasPrefix(known, at+"/") || strings.HasPrefix(known, at+"@") {
			delete(m.known, known)
			delete(m.tables, known)
		}
	}
	return at
}

func (m *model) addTable(at string, shape Shape) *modelTable {
	m.known[at] = "table"
	m.tables[at] = &modelTable{Table: m.w.Table(at, shape), blank: reflect.ValueOf(shape.Element), shape: shape}
	return m.tables[at]
}

func (m *model) randomShape() Shape {
	shape := Shape{Element: pick(m, elements), ChunkRows: pick(m, []uint64{1, 2, 7, 50}), Row: pick(m, [][]uint64{nil, {3}, {2, 3}, {2}})}
	if shape.Ragged = slices.Equal(shape.Row, []uint64{2}); shape.Element != "" {
		shape.Element = m.values(reflect.TypeOf(shape.Element), 1).Index(0).Interface()
	}
	return shape
}

// add appends rows of a width, or with 0 skips them.
func (m *model) add(t *modelTable, rows, width int) {
	values := m.values(t.blank.Type(), rows*width)
	t.append(rows, values.Interface(), m.lends)
	for row := range rows {
		t.rows = append(t.rows, values.Slice(row*width, (row+1)*width))
	}
}

func (t *modelTable) dims() (dims []int, width int) {
	dims, width = []int{len(t.rows)}, 1
	if t.shape.Ragged {
		for _, row := range t.rows {
			width = max(width, row.Len())
		}
		return append(dims, width), width
	}
	for _, length := range t.shape.Row {
		dims, width = append(dims, int(length)), width*int(length)
	}
	return dims, width
}

func (m *model) grow(t *modelTable) {
	_, width := t.dims()
	if m.IntN(4) == 0 {
		width = 0
	} else if t.shape.Ragged {
		width = m.IntN(1 << m.IntN(7))
	}
	m.add(t, m.IntN(1<<m.IntN(6)), width)
}

func (m *model) step() {
	switch choice := m.IntN(24); {
	case choice == 0:
		at := m.place()
		m.w.Group(at, "NXnote")
		m.known[at], m.known[at+"@NX_class"] = "group", spell([]string{"NXnote"})
	case choice == 1:
		m.w.Remove(m.place())
	case choice == 2:
		at, file := m.place(), pick(m, []string{"", "other.h5"})
		m.w.Link(at, file, "/some/where")
		m.known[at] = "-> " + file + ":/some/where"
	case choice < 5:
		at := m.place()
		value, spelled := m.value()
		m.w.Value(at, value)
		m.known[at] = spelled
	case choice < 8:
		at, name := pick(m, m.paths(func(s string) bool { return s[0] != '-' })), fmt.Sprint("å", m.IntN(12))
		value, spelled := m.value()
		m.w.Attribute(at, name, value)
		m.known[at+"@"+name] = spelled
	case choice < 10 || len(m.tables) == 0:
		m.addTable(m.place(), m.randomShape())
	default:
		m.grow(m.tables[pick(m, slices.Sorted(maps.Keys(m.tables)))])
	}
}

func (m *model) steps(count int) {
	for range count {
		m.step()
	}
}

func (t *modelTable) String() string {
	dims, width := t.dims()
	all := reflect.MakeSlice(reflect.SliceOf(t.blank.Type()), 0, len(t.rows)*width)
	for _, row := range t.rows {
		all = reflect.Append(reflect.AppendSlice(all, row), slices.Repeat([]reflect.Value{t.blank}, width-row.Len())...)
	}
	return spell(all.Interface(), dims...)
}

func (m *model) String() string {
	var lines []string
	for at, spelled := range m.known {
		if t := m.tables[at]; t != nil {
			spelled = t.String()
		}
		lines = append(lines, at+" "+spelled)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// copies are the states in which a.h5 has been, with what each should show.
type copies struct{ want []string }

func (c *copies) keep(content []byte, want string) {
	store(fmt.Sprintf("%d.h5", len(c.want)), content)
	c.want = append(c.want, want)
}

// store leaves the zeros at the end as a hole.
func store(name string, content []byte) {
	check(os.WriteFile(name, trimmed(content), 0o666))
	check(os.Truncate(name, int64(len(content))))
}

func trimmed(content []byte) []byte { return bytes.TrimRight(content, "\x00") }

func present() []byte { return must(os.ReadFile("a.h5")) }

// expect also has libhdf5 copy each, as h5repack does, since that follows every reference.
func (c *copies) expect(t *testing.T) {
	t.Helper()
	expect(t, fmt.Sprintf(`
for i in range(%d):
    with h5py.File(f"{i}.h5") as file, h5py.File("copy", "w", driver="core", backing_store=False) as copy:
        file.copy(file, copy, "root")
        describe(file)
`, len(c.want)), c.want...)
}
