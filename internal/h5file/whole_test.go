package h5file

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// publish keeps the file as a kill would leave it before and after each write that publishes a snapshot.
func (c *copies) publish(s *Snapshot, before, after string) {
	content := present()
	for _, p := range s.patches() {
		c.keep(content, before)
		copy(content[p.at:], p.bytes)
	}
	check(s.Publish())
	c.keep(present(), after)
}

func TestAKillAtAnyWriteLeavesOneSnapshot(t *testing.T) {
	m := newModel(create(t), 1)
	texts := m.addTable("/texts", Shape{Element: "", ChunkRows: 4})
	check(m.w.Flush())
	var c copies
	for shown := m.String(); len(c.want) < 120; {
		m.steps(15)
		m.add(texts, 3, 1)
		s, taken := must(m.w.Snapshot()), m.String()
		m.steps(5) // the writer goes on meanwhile
		c.publish(s, shown, taken)
		shown = taken
	}
	c.expect(t)
}

func TestAnIndexGrowsToThreeLevelsAcrossSnapshots(t *testing.T) {
	m := newModel(create(t), 2)
	table := m.addTable("/t", Shape{Element: uint8(0), ChunkRows: 1})
	var c copies
	const leaf, two = fanOut, fanOut * fanOut
	for _, rows := range []int{1, leaf, leaf + 1, 3*leaf - 1, two - 1, two, two + 1, two + leaf + 1, 2*two + 1} {
		for len(table.rows) < rows-1 {
			m.add(table, min(1+m.IntN(100), rows-1-len(table.rows)), 1)
			check(m.w.Flush())
		}
		check(m.w.Flush())
		before := m.String()
		m.add(table, 1, 1)
		c.publish(must(m.w.Snapshot()), before, m.String())
	}
	c.expect(t)
}

func TestASnapshotNeedNotBePublished(t *testing.T) {
	m := newModel(create(t), 3)
	table := m.addTable("/t", Shape{Element: "", ChunkRows: 3})
	m.add(table, 1, 1)
	check(m.w.Flush())
	shown := m.String()
	for range 2 * keptSlots {
		m.add(table, 1, 1)
		must(m.w.Snapshot())
	}
	var c copies
	c.keep(present(), shown)
	check(m.w.Close())
	c.keep(present(), m.String())
	c.expect(t)
}

// limited runs a function while no file can grow past a size.
func limited(size int, run func()) {
	var usual unix.Rlimit
	check(unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	check(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(size), Max: usual.Max}))
	defer func() { check(unix.Setrlimit(unix.RLIMIT_FSIZE, &usual)) }()
	run()
}

func TestAFullDiskLeavesTheLastSnapshot(t *testing.T) {
	create(t)
	var c copies
	for seed := range uint64(20) {
		m := newModel(must(Create("a.h5")), seed)
		var shown string
		limited(1000+m.IntN(400_000), func() {
			for ; m.w.Flush() == nil; m.steps(10) {
				shown = m.String()
			}
		})
		failed, _ := m.w.Snapshot()
		if err := failed.Publish(); !errors.Is(err, unix.EFBIG) {
			t.Errorf("publishing what was not written gave %v", err)
		}
		c.keep(present(), shown)
		if err := m.w.Close(); !errors.Is(err, unix.EFBIG) {
			t.Errorf("closing gave %v", err)
		}
		c.keep(present(), shown)
	}
	c.expect(t)
}

func TestRoomThatCannotBeReservedIsNoFailure(t *testing.T) {
	m := newModel(create(t), 4)
	m.steps(20)
	var little, much error
	limited(1<<20, func() { little, much = m.w.Reserve(1<<19), m.w.Reserve(1<<20) })
	if err := m.w.Close(); little != nil || !errors.Is(much, unix.EFBIG) || err != nil {
		t.Errorf("reserving gave %v and %v, and closing %v", little, much, err)
	}
	expect(t, `describe(h5py.File("a.h5"))`, m.String())
}

// Each reader opens a copy, which then gets the later bytes, since libhdf5 shares one view of a file in a process.
func TestReadersKeepTheirSnapshotsWhileTheFileGrows(t *testing.T) {
	m := newModel(create(t), 5)
	m.w.Group("/tables", "NXnote") // which no random step replaces
	m.known["/tables"], m.known["/tables@NX_class"] = "group", spell([]string{"NXnote"})
	ragged := m.addTable("/tables/ragged", Shape{Element: int16(-1), Row: []uint64{1}, ChunkRows: 40, Ragged: true})
	m.addTable("/tables/texts", Shape{Element: "", ChunkRows: 30})
	m.addTable("/tables/plain", Shape{Element: 1.5, ChunkRows: 20})
	const readers = 30
	var want []string
	var names []string
	for i := range readers {
		m.steps(10)
		if i%8 == 0 { // such a row adds nodes to the index, as well as chunks
			m.add(ragged, 1, 3*fanOut)
		}
		check(m.w.Flush())
		names, want = append(names, fmt.Sprintf("%d.h5", i)), append(want, m.String())
		store(names[i], present())
	}
	step := filetest.Writer(t, describer+fmt.Sprintf(`
files = [h5py.File(f"{i}.h5") for i in range(%d)]
pause()
pipe, sys.stdout = sys.stdout, open("seen", "w", buffering=1)
for file in files:
    describe(file)
`, readers))
	check(m.w.Close())
	for _, name := range names {
		store(name, present())
	}
	step()
	compare(t, string(must(os.ReadFile("seen"))), want...)
}

// statedEnd returns the superblock's end of file address.
func statedEnd() int { return int(le.Uint64(present()[28:])) }

func TestTheLengthThatAReaderTookCoversTheNextSnapshot(t *testing.T) {
	m := newModel(create(t), 7)
	check(m.w.Flush())
	for range 100 {
		length := len(present())
		m.w.Value("/v", make([]byte, m.IntN(40_000)))
		check(m.w.Flush())
		if end := statedEnd(); end > length {
			t.Fatalf("the file ends at %d, and had %d bytes just before", end, length)
		}
	}
	if check(m.w.Close()); len(present()) != statedEnd() {
		t.Errorf("the closed file has %d bytes, and uses %d", len(present()), statedEnd())
	}
}

func TestHeadersTakeBoundedRoom(t *testing.T) {
	m := newModel(create(t), 6)
	table := m.addTable("/t", Shape{Element: uint8(0), ChunkRows: 5000})
	var early int
	for i := range 4000 {
		m.add(table, 1, 1)
		m.w.Attribute("/t", "last", int32(i))
		if check(m.w.Flush()); i == keptSlots {
			early = statedEnd()
		}
	}
	if late := statedEnd(); late != early {
		t.Errorf("the file grew from %d to %d bytes", early, late)
	}
	m.known["/t@last"] = spell([]int32{3999})
	expect(t, `describe(h5py.File("a.h5"))`, m.String())
}

// The index's nodes are filled long after they were put, and so change bytes that are on their way to the file.
func TestLargeTablesAreWrittenInTheBackground(t *testing.T) {
	m := newModel(create(t), 8)
	plain := m.addTable("/plain", Shape{Element: int64(0), Row: []uint64{512}, ChunkRows: 8})
	ragged := m.addTable("/ragged", Shape{Element: 1.5, Row: []uint64{64}, ChunkRows: 32, Ragged: true})
	grow := func() {
		for start := m.w.end(); m.w.end() < start+(maxBehind+2)*maxTail; {
			m.lends = m.IntN(4) == 0
			m.add(plain, m.IntN(100), 512)
			m.add(ragged, m.IntN(20), m.IntN(500))
		}
	}
	var c copies
	grow()
	check(m.w.Flush())
	shown := m.String()
	limited(int(m.w.end())+2*maxTail, func() {
		if grow(); !errors.Is(m.w.Close(), unix.EFBIG) {
			t.Errorf("closing gave %v", m.w.Close())
		}
	})
	c.keep(present(), shown)
	c.expect(t)
}

func TestNothingIsWrittenBehindAFailure(t *testing.T) {
	w := create(t)
	w.put(make([]byte, maxTail))
	before := w.end()
	w.fail(errors.New("refused"))
	w.put(make([]byte, maxTail))
	if w.Wait(); uint64(len(present())) != before {
		t.Errorf("the file has %d bytes, and had %d at the failure", len(present()), before)
	}
}
