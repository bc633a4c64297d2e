package cpu

import (
	"slices"
	"sync"

	"github.com/pixelbaton/baton/messages"
)

// The tables that are kept besides the newest. A map of bins for 16 megapixels takes 110 MB.
const (
	maxTables     = 64
	maxTableBytes = 512 << 20
)

// recentTables lets steps share a table's content. Modules declare their lazy tables anew for each
// step, and the CPU reads tables in place, so that otherwise each step would compute them again.
type recentTables struct {
	mutex       sync.Mutex
	newestFirst []*messages.Table
}

// share returns a recent table with the same key, or else keeps this one.
func (r *recentTables) share(table *messages.Table) *messages.Table {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	tables := r.newestFirst
	if at := slices.IndexFunc(tables, func(kept *messages.Table) bool { return kept.Key() == table.Key() }); at >= 0 {
		table = tables[at]
		tables = slices.Delete(tables, at, at+1)
	}
	kept := 0
	for bytes := int64(0); kept < min(len(tables), maxTables) && bytes+tables[kept].Size() <= maxTableBytes; kept++ {
		bytes += tables[kept].Size()
	}
	r.newestFirst = slices.Insert(slices.Delete(tables, kept, len(tables)), 0, table)
	return table
}
