package h5file

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// widen adds so many values to the group /wide, in no order, and gives attributes to some that it has.
func (m *model) widen(count int) {
	if m.known["/wide"] == "" {
		m.w.Group("/wide", "NXnote")
		m.known["/wide"], m.known["/wide@NX_class"] = "group", spell([]string{"NXnote"})
	}
	earlier := m.paths(func(spelled string) bool { return spelled != "group" })
	for i := range count {
		at := fmt.Sprint("/wide/", pick(m, []string{"", "é", "settings_"}), m.Uint64()>>m.IntN(24))
		m.w.Value(at, int8(i))
		if m.known[at] = spell([]int8{int8(i)}); i%40 == 0 && len(earlier) > 0 {
			at = pick(m, earlier)
			m.w.Attribute(at, "late", int8(i))
			m.known[at+"@late"] = spell([]int8{int8(i)})
		}
	}
}

func TestAGroupOfManyLinksIsWholeAtEachSnapshot(t *testing.T) {
	m := newModel(create(t), 5)
	var c copies
	for _, change := range []func(){
		func() { m.widen(manyLinks + 1) },
		func() { m.widen(leafSymbols * branchChildren) },
		func() { m.w.Link("/wide/soft", "", "/x"); m.known["/wide/soft"] = "-> :/x" },
		func() { m.w.Remove("/wide/soft"); delete(m.known, "/wide/soft") },
		func() { m.add(m.addTable("/wide/table", Shape{Element: int8(0), ChunkRows: 1}), 2, 1) },
	} {
		change()
		s, taken := must(m.w.Snapshot()), m.String()
		must(m.w.Snapshot()) // which must leave the one before it as it was
		check(s.Publish())
		c.keep(present(), taken)
	}
	c.expect(t)
}

func TestAGroupThatGainsALinkAtEachSnapshotTakesRoomInProportion(t *testing.T) {
	w := create(t)
	const links, bytesEach = 6000, 3000 // which needs three levels above the leaves
	w.Group("/wide", "NXnote")
	for i := range links {
		w.Value(fmt.Sprint("/wide/settings_", i), int16(i))
		check(w.Flush())
	}
	check(w.Close())
	if size := must(os.Stat("a.h5")).Size(); size > links*bytesEach {
		t.Errorf("the file has %d bytes", size)
	}
	expect(t, strings.ReplaceAll(`
want = {f"settings_{i}": i for i in range(LINKS)}
with h5py.File("a.h5", "r+") as file:
    for i in [*range(0, 1000, 9), *range(2000, 2600)]:
        del file[f"wide/settings_{i}"], want[f"settings_{i}"]
    for i in [*range(0, 1000, 3), *range(2300, 2700)]:
        file[f"wide/settings_{i}x"] = want[f"settings_{i}x"] = -i
with h5py.File("a.h5") as file:
    names, wide = [], file["wide"]
    wide.id.links.iterate(lambda name: names.append(name.decode()))
    assert names == sorted(want) and all(name in wide for name in want)
    assert all(wide[name][()] == want[name] for name in names[::7])
print("same")
`, "LINKS", fmt.Sprint(links)), "same")
}
