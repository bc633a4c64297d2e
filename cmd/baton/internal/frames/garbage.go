package frames

import (
	"os"
	"runtime"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"sync"
)

// Garbage may reach so many bytes for each core, up to a limit, before it is collected.
const garbagePerCore, mostGarbage = 8 << 20, 256 << 20

// collectSeldom gives the collector that room, unless the user has set GOGC. Results are garbage at once and little
// else lives, so it would otherwise run a hundred times a second, and hold up every goroutine each time.
var collectSeldom = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		followCollections(min(uint64(runtime.GOMAXPROCS(0))*garbagePerCore, mostGarbage), 0)
	}
})

// followCollections sets the collector's percentage now and after each collection, since the room is not a share of the heap.
func followCollections(room uint64, percent int) {
	live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(live)
	if wanted := percentFor(room, live[0].Value.Uint64()); wanted != percent {
		percent = wanted
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), func(percent int) { followCollections(room, percent) }, percent)
}

// percentFor goes in steps of 100, since each change stops the world. A large heap gets Go's default.
func percentFor(room, live uint64) int {
	const leastHeap = 4 << 20 // the runtime's
	return 100 * int(max(room/max(live, leastHeap), 1))
}
