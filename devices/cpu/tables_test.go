package cpu

import (
	"testing"

	"github.com/pixelbaton/baton/messages"
)

func TestATableIsSharedUntilOthersCrowdItOut(t *testing.T) {
	var recent recentTables
	table := func(key byte) *messages.Table { return messages.LazyTable(messages.Key{key}, maxTableBytes, nil) }
	first := recent.share(table(1))
	recent.share(table(2))
	if recent.share(table(1)) != first {
		t.Error("a recent table was not shared")
	}
	recent.share(table(2))
	recent.share(table(3))
	if recent.share(table(1)) == first {
		t.Error("a table was kept beyond the limit")
	}
}
