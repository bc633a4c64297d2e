package frames

import (
	"runtime"
	runtimemetrics "runtime/metrics"
	"testing"
	"time"
)

func TestOnlyASmallHeapIsCollectedSeldom(t *testing.T) {
	t.Setenv("GOGC", "")
	collectSeldom()
	large := make([]byte, mostGarbage)
	percent := []runtimemetrics.Sample{{Name: "/gc/gogc:percent"}}
	await := func(what string, holds func(percent uint64) bool) {
		for range 1000 {
			runtime.GC()
			if runtimemetrics.Read(percent); holds(percent[0].Value.Uint64()) {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
		t.Fatalf("%s has GOGC=%d", what, percent[0].Value.Uint64())
	}
	await("a large heap", func(percent uint64) bool { return percent == 100 })
	runtime.KeepAlive(large)
	await("a small heap", func(percent uint64) bool { return percent > 100 })
}
