package drivertest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unsafe"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

func testInfo(r *rig) {
	info := r.info
	r.Logf("%+v", info)
	if !strings.HasPrefix(info.Name, string(info.Backend)) || info.Model == "" ||
		info.Units < 1 || info.Queues < 1 || info.Memory < 1<<20 || info.MaxBuffer < 1<<20 {
		r.Error("the description is incomplete")
	}
	if info.Backend != kernels.CPU &&
		(info.MaxThreads < groupSize || info.MaxSharedBytes < 16<<10 || info.UnitSharedBytes < info.MaxSharedBytes) {
		r.Error("the limits of a group are implausible")
	}
}

func testAlloc(r *rig) {
	if _, err := Alloc(r.driver, 1<<50); !errors.Is(err, devices.ErrOutOfMemory) {
		r.Errorf("allocating a pebibyte: %v, want ErrOutOfMemory", err)
	}
	if _, err := Alloc(r.driver, -1); err == nil {
		r.Error("a negative size was allocated")
	}
	for _, size := range []int{0, 1, 4097, 2 << 20, 5<<20 + 3} {
		memory := r.alloc(size)
		if memory.Size != int64(size) || memory.OnHost() != (r.info.Backend == kernels.CPU) {
			r.Fatalf("asked for %d bytes and got %d, on the host: %t", size, memory.Size, memory.OnHost())
		}
		address := uintptr(unsafe.Pointer(unsafe.SliceData(memory.Host)))
		if r.info.Backend == kernels.CUDA {
			address = memory.Handle
		}
		if address%256 != 0 {
			r.Errorf("%d bytes at %#x are not aligned", size, address)
		}
		memory.Size /= 2 // a pool hands back what was last in use
		Free(r.driver, memory)
	}
}

func testMemoryCallsKeepOrder(r *rig) {
	host, err := Alloc(r.host, 1<<20)
	r.must(err)
	buffers := make([]messages.Memory, 10)
	for i := range buffers {
		buffers[i] = r.alloc(1 << 10)
	}
	done := make(chan string, 4*len(buffers))
	var want []string
	for i, buffer := range buffers {
		r.driver.Pin(host.Host, func(err error) { done <- fmt.Sprint("pin ", i, " ", err) })
		r.driver.Free(buffer, func() { done <- fmt.Sprint("free ", i) })
		r.driver.Alloc(1<<20, func(_ messages.Memory, err error) { done <- fmt.Sprint("alloc ", i, " ", err) })
		r.driver.Unpin(host.Host, func() { done <- fmt.Sprint("unpin ", i) })
		want = append(want, fmt.Sprint("pin ", i, " <nil>"), fmt.Sprint("free ", i), fmt.Sprint("alloc ", i, " <nil>"), fmt.Sprint("unpin ", i))
	}
	var got []string
	for range want {
		got = append(got, await(r, done))
	}
	same(r, "reports", got, want)
}

// The first driver pins a range and goes, and the second must keep the use of it.
func testOpenedTwice(r *rig) {
	first := r.open(r)
	defer closeDriver(r, first)
	host, err := Alloc(r.host, 3<<20)
	r.must(err)
	r.must(Pin(first, host.Host))
	r.must(Pin(r.driver, host.Host))
	same(r, "with both open", r.content(r.holding(r.fill(host.Host))), host.Host)
	Unpin(first, host.Host)
	r.must(first.Close())
	same(r, "with one closed", r.content(r.holding(r.fill(host.Host))), host.Host)
	Unpin(r.driver, host.Host)
	same(r, "unpinned", r.content(r.holding(r.fill(host.Host))), host.Host)
}

// The cache manager pins a buffer for all its GPUs at once.
func testPinnedTwiceAtOnce(r *rig) {
	const size = 1 << 20
	rigs := []*rig{r, newRig(r, r.open)}
	for range 10 {
		host, err := Alloc(r.host, size)
		r.must(err)
		r.fill(host.Host)
		pinned := make(chan error, len(rigs))
		for _, each := range rigs {
			each.driver.Pin(host.Host, func(err error) { pinned <- err })
		}
		r.must(errors.Join(await(r, pinned), await(r, pinned)))
		for _, each := range rigs {
			same(r, "content", each.content(each.holding(host.Host)), host.Host)
		}
	}
}

func testClears(r *rig) {
	for _, size := range []int{0, 1, 64, 1001, 3<<20 + 2} {
		want := r.unpinned(size + 100)
		whole := r.holding(want)
		part := whole
		part.Size = int64(size)
		clear(want[:size])
		want[0] = 7 // an upload comes after the clears
		r.do(&messages.Work{Clears: []messages.Memory{part}, Uploads: upload(want[:1], whole)})
		same(r, fmt.Sprint(size, " bytes"), r.content(whole), want)
	}
}

func (r *rig) eachKindOfHost(test func(kind string, host func(size int) []byte)) {
	test("pinned", r.pinned)
	test("unpinned", r.unpinned)
}

func testWholeTransfers(r *rig) {
	r.do(&messages.Work{})
	r.eachKindOfHost(func(kind string, host func(int) []byte) {
		for _, size := range []int{0, 1, 18_000, 300_001, 1 << 20, 21<<20 + 5} {
			in, out, memory := host(size), host(size), r.alloc(size)
			r.do(&messages.Work{Uploads: upload(in, memory), Readbacks: readback(memory, out)})
			same(r, fmt.Sprint(size, " ", kind, " bytes"), out, in)
		}
	})
}

// Rectangles go to the device, within it and back, and are compared with a plain loop's.
func testRectangles(r *rig) {
	const size = 6 << 20
	random := rand.New(r.random)
	r.eachKindOfHost(func(kind string, host func(int) []byte) {
		in, out := host(size), host(size)
		want := [][]byte{in, r.unpinned(size), r.unpinned(size), slices.Clone(out)}
		buffers := []messages.Memory{messages.HostMemory(in), r.holding(want[1]), r.holding(want[2]), messages.HostMemory(out)}
		for _, shape := range [][2]int64{{1, 1}, {1, 777}, {2, 1}, {33, 100}, {5, 4096}, {700, 3001}, {2, 1<<20 + 77}, {0, 9}, {9, 0}} {
			rows, rowBytes := shape[0], shape[1]
			var offsets, pitches [4]int64
			for i := range offsets {
				offsets[i], pitches[i] = random.Int64N(20_000), rowBytes+random.Int64N(2)*random.Int64N(500)
			}
			offsets[2] = size - max(rows-1, 0)*pitches[2] - rowBytes // its last row ends with the buffer
			var hops []messages.Transfer
			for i := range 3 {
				hops = append(hops, messages.Transfer{
					From: buffers[i], FromOffset: offsets[i], FromPitch: pitches[i],
					To: buffers[i+1], ToOffset: offsets[i+1], ToPitch: pitches[i+1], RowBytes: rowBytes, Rows: rows,
				})
				for row := range rows {
					copy(want[i+1][offsets[i+1]+row*pitches[i+1]:], want[i][offsets[i]+row*pitches[i]:][:rowBytes])
				}
			}
			r.do(&messages.Work{Uploads: hops[:2], Readbacks: hops[2:]})
			same(r, fmt.Sprint(kind, " rows and bytes ", shape), out, want[3])
		}
		same(r, "around the uploads", r.content(buffers[1]), want[1])
		same(r, "around the copies", r.content(buffers[2]), want[2])
	})
}

// Together they overflow any staging area.
func testManySmallTransfers(r *rig) {
	const count, size = 300, 40_001
	in, out, memory := r.unpinned(count*size), r.unpinned(count*size), r.alloc(count*size)
	var work messages.Work
	for i := range int64(count) {
		hop := messages.Transfer{FromOffset: i * size, ToOffset: i * size, RowBytes: size, Rows: 1}
		hop.From, hop.To = messages.HostMemory(in), memory
		work.Uploads = append(work.Uploads, hop)
		hop.From, hop.To = memory, messages.HostMemory(out)
		work.Readbacks = append(work.Readbacks, hop)
	}
	r.do(&work)
	same(r, "content", out, in)
}

func testTables(r *rig) {
	for _, size := range []int{100, 3 << 20} {
		data := r.unpinned(size)
		memory := r.alloc(size)
		r.do(&messages.Work{Uploads: uploadTable(func() []byte { return data }, memory)})
		same(r, "content", r.content(memory), data)
	}
}

func uploadTable(compute func() []byte, to messages.Memory) []messages.Transfer {
	var key messages.Key
	table := messages.Memory{Table: messages.LazyTable(key, to.Size, compute), Size: to.Size}
	return []messages.Transfer{messages.TransferAll(table, to)}
}
