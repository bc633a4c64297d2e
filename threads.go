package baton

import (
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/internal/dispatch"
	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/messages"
)

// threads gives each actor its goroutine.
type threads struct {
	dispatch.Group
	pipelines, modules, cache, devices *dispatch.Loop
}

func (t *threads) start(root *actor.RootContext, gpus int) {
	t.Root = root
	linger, _ := strconv.Atoi(os.Getenv("LINGER"))
	t.Linger = time.Duration(linger) * time.Microsecond
	loops := map[byte]*dispatch.Loop{}
	for i, p := range []**dispatch.Loop{&t.pipelines, &t.modules, &t.cache, &t.devices} {
		c := (os.Getenv("SPREAD") + "aaaa")[i]
		if loops[c] == nil {
			loops[c] = t.Loop()
		}
		*p = loops[c]
	}
}

func (t *threads) loopOf(name string) *dispatch.Loop {
	switch {
	case name == "cache":
		return t.cache
	case strings.Contains(name, ".module"):
		return t.modules
	case strings.HasPrefix(name, "pipeline"):
		return t.pipelines
	}
	return t.devices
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
