package cachemgr

import (
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// Besides those in use, so many tables stay, or so many bytes of them, as the budgets allow. Frames
// that each have their own would else fill those. A map of bins for 16 megapixels takes 110 MB.
const (
	maxTables     = 64
	maxTableBytes = 512 << 20
)

// addTable notes a table that a device is about to get, and forgets those longest out of use.
func (l *Ledger) addTable(e *entry, table *messages.Table) {
	e.bytes, e.used, e.cached = table.Size(), table.Size(), true
	l.tables = slices.DeleteFunc(l.tables, func(other *entry) bool { return other == e || l.entries[other.key] != other })
	slices.SortFunc(l.tables, byUse)
	var bytes int64
	for at, other := range slices.Backward(l.tables) {
		if bytes += other.bytes; (bytes > maxTableBytes || len(l.tables)-at > maxTables) && l.grants-other.grant > poolPatience {
			other.cached = false
			l.tidy(other)
		}
	}
	l.tables = append(l.tables, e)
}
