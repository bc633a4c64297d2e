package frames

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/internal/printable"
	"github.com/pixelbaton/baton/sinks"
)

const geometryAdvice = "give --poni or --geometry, or --distance, --wavelength, --pixel-size and --beam"

// brief rounds a duration to three digits.
func brief(d time.Duration) string {
	unit := time.Nanosecond
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

func (o Origin) format() string {
	return fmt.Sprintf("%d rows of %d, %v", o.Size.Y, o.Size.X, o.Sample)
}

func (o Origin) mask() string { return cmp.Or(o.MaskFrom, "none") }

func (o Origin) limit() string {
	if o.Limit == 0 {
		return "none"
	}
	return fmt.Sprintf("%d, from %s", o.Limit, o.LimitFrom)
}

func (c *census) list() string {
	if c.others > 0 {
		return strings.Join(c.texts, "; ") + "; and others"
	}
	return strings.Join(c.texts, "; ")
}

// each gives every text once, with its count.
func (c *census) each(what string) (lines []string) {
	for i, text := range c.texts {
		lines = append(lines, fmt.Sprintf("%s (%s)", text, spell.Count(c.counts[i], "frame")))
	}
	if c.others > 0 {
		lines = append(lines, fmt.Sprintf("other %s (%s)", what, spell.Count(c.others, "frame")))
	}
	return lines
}

// facts says how the run has gone so far.
func (l *seriesList) facts() (facts []report.Fact, warnings []string) {
	t, hot, overload := l.tally, l.hotPixels().facts(), l.overloads().Advice(l.tally.unit)
	merged := t.merge.facts() // which may take a while, and need not hold up the frames
	t.mutex.Lock()
	defer t.mutex.Unlock()
	fact := func(name, format string, args ...any) {
		facts = append(facts, report.Fact{Name: name, Value: fmt.Sprintf(format, args...)})
	}
	fact("frames", "%s", t.fates())
	if ok := t.statuses[sinks.OK]; ok > 0 {
		elapsed := t.ended.Sub(t.began)
		fact("rate", "%s frames/s, over %s", humanize.CommafWithDigits(float64(ok)/elapsed.Seconds(), 1), brief(elapsed))
		fact("decode", "%s a frame, after %s to read it", brief(t.decoding/time.Duration(ok)), brief(t.reading/time.Duration(ok)))
		if l := &t.latencies; l.count > 0 {
			fact("latency", "median %s, 99th percentile %s, longest %s, from arrival to result", brief(l.quantile(0.5)), brief(l.quantile(0.99)), brief(l.utmost))
		}
		fact("devices", "%s", strings.Join(t.devices.each("devices"), ", "))
		fact("pixels", "%s", t.formats.list())
		fact("mask", "%s", t.masks.list())
		fact("limit", "%s", t.limits.list())
	}
	kept := t.keeper.facts(t.unit, cmp.Or(t.index, &indexTally{}).passed)
	return slices.Concat(facts, t.search.facts(t.unit), hot, t.index.facts(t.unit), t.sweeps.facts(), merged, kept, t.written), t.warnings(overload)
}

func (t *tally) merged() (groups []report.Merged) {
	for _, group := range t.merge.shells() {
		groups = append(groups, report.Merged(group))
	}
	return groups
}

func (t *tally) fates() string {
	text := spell.Number(t.statuses[sinks.OK]) + " ok"
	for _, status := range []sinks.Status{sinks.Damaged, sinks.Missing, sinks.Failed} {
		if count := t.statuses[status]; count > 0 {
			text += fmt.Sprintf(", %s %s", spell.Number(count), status)
		}
	}
	if t.statuses[sinks.OK] < t.frames() {
		text += ", of " + spell.Number(t.frames())
	}
	if t.sums > 0 {
		text += "; in " + spell.Count(t.sums, "sum")
	}
	return text
}

// warnings has any advice on overloads in its place.
func (t *tally) warnings(overload string) []string {
	warnings := append(t.causes.each("causes"), t.fallbacks.each("fallbacks to the CPU")...)
	if overload != "" {
		warnings = append(warnings, overload)
	}
	if v := t.varying; v.most > v.least {
		warnings = append(warnings, fmt.Sprintf(
			"unmasked error markers vary between frames, from %s to %s pixels: they may be overloads, which this detector writes as the marker",
			spell.Number(v.least), spell.Number(v.most)))
	}
	warnings = append(warnings, t.search.warnings(t.unit)...)
	warnings = append(warnings, t.index.warnings()...)
	warnings = append(warnings, t.merge.warnings()...)
	warnings = append(warnings, t.doubts.warnings()...)
	warnings = append(warnings, t.profileDoubts.warnings()...)
	if t.gapLike > 0 && t.belowGaps == 0 {
		warnings = append(warnings, fmt.Sprintf("negative pixels look like gaps, since the least is -1 or -2 in %s: they count as valid, so give --add-mask if they are gaps",
			spell.Count(t.gapLike, t.unit)))
	}
	if t.skipped != nil {
		if s := t.skipped(); s != (stream.Skipped{}) {
			warnings = append(warnings, fmt.Sprintf("skipped messages: %d stray, %d malformed, %d oversized", s.Strays, s.Malformed, s.Oversized))
		}
	}
	return warnings
}

func summaryText(facts []report.Fact, warnings []string) string {
	var text strings.Builder
	for _, warning := range warnings {
		facts = append(facts, report.Fact{Name: "warning", Value: warning})
	}
	for _, fact := range facts {
		fmt.Fprintf(&text, "%-8s %s\n", fact.Name, printable.Text(fact.Value))
	}
	return text.String()
}
