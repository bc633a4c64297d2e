package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
)

// The history has so many entries, and shows so many characters of a change.
const maxEntries, maxPatch = 100, 300

// An entry of the history is a note, or a change of the settings.
type entry struct {
	Time time.Time
	Text string
}

// When gives the time of Baton's machine.
func (e entry) When() string { return e.Time.Local().Format(time.DateTime) }

// history gives the latest first.
func history(run *summary.Summary) (entries []entry) {
	for _, note := range run.History[max(len(run.History)-maxEntries, 0):] {
		entries = append(entries, entry{note.Time, note.Text})
	}
	for _, change := range run.Changes[max(len(run.Changes)-maxEntries, 0):] {
		var patch strings.Builder
		encoder := json.NewEncoder(&patch)
		encoder.SetEscapeHTML(false)     // the template does that
		_ = encoder.Encode(change.Patch) // it came as JSON
		text := []rune(strings.TrimSpace(patch.String()))
		if len(text) > maxPatch {
			text = append(text[:maxPatch], '…')
		}
		entries = append(entries, entry{change.Time, fmt.Sprintf("settings, version %d: %s", change.Version, string(text))})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.Time.Compare(b.Time) })
	slices.Reverse(entries)
	return entries[:min(len(entries), maxEntries)]
}
