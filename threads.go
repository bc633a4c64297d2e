package baton

import (
	"runtime"
	"strings"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/internal/dispatch"
	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/messages"
)

// One goroutine keeps two GPUs busy. Three take a third more time in all, and add latency, so they
// are used only for more GPUs, where there are cores to spare.
const gpusForOneThread, coresToSpread = 2, 8

func spreads(gpus int) bool {
	return gpus > gpusForOneThread && runtime.GOMAXPROCS(0) >= coresToSpread
}

// threads gives each actor its goroutine. Each planner has its own.
type threads struct {
	dispatch.Group

	// These take about equal time. work is that of the modules and the devices.
	pipelines, cache, work *dispatch.Loop
}

func (t *threads) start(root *actor.RootContext, spread bool) {
	t.Root, t.pipelines = root, t.Loop()
	if t.cache, t.work = t.pipelines, t.pipelines; spread {
		t.cache, t.work = t.Loop(), t.Loop()
	}
}

func (t *threads) loopOf(name string) *dispatch.Loop {
	switch {
	case name == "cache":
		return t.cache
	case strings.HasPrefix(name, "pipeline") && !strings.Contains(name, "."):
		return t.pipelines
	}
	return t.work
}

func (t *threads) mailbox(name string) actor.MailboxProducer {
	if strings.HasSuffix(name, protocol.Planner) {
		return t.MailboxApart
	}
	return t.loopOf(name).Mailbox
}

func (t *threads) outbox(name string) messages.Outbox {
	return t.loopOf(name)
}
