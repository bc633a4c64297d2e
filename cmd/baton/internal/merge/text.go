package merge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/modules/crystal"
)

// figure gives a dash for one that is unknown.
func figure(format string, value float64) string {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return "-"
	}
	return fmt.Sprintf(format, value)
}

// Tables returns the final figures of each set, by shell.
func (j *Job) Tables() string {
	const line = "%-16s %13s %9s %9s %13s %7s %7s %8s\n"
	var text strings.Builder
	row := func(name string, s crystal.Shell) {
		fmt.Fprintf(&text, line, name, spell.Number(s.Observations), spell.Number(s.Unique), figure("%.1f%%", 100*s.Completeness),
			figure("%.1f", s.Multiplicity), figure("%.1f", s.Signal), figure("%.3f", s.CCHalf), figure("%.1f%%", 100*s.Rsplit))
	}
	sets, _ := j.outcome()
	for i, set := range sets {
		if set.Shells == nil {
			continue
		}
		if j.sets[i] != "" {
			fmt.Fprintln(&text, j.sets[i])
		}
		fmt.Fprintf(&text, line, "resolution, Å", "observations", "unique", "complete", "multiplicity", "I/σ", "CC½", "Rsplit")
		for _, s := range set.Shells {
			row(fmt.Sprintf("%6.2f to %5.2f", s.Low, s.High), s)
		}
		row("overall", set.Overall)
		fmt.Fprintln(&text)
	}
	return text.String()
}

// Facts are the lines of a summary. There are none before Finish.
func (j *Job) Facts() (facts []report.Fact) {
	sets, saved := j.outcome()
	for i, set := range sets {
		if set.File == nil {
			continue
		}
		fact := func(name, format string, args ...any) {
			facts = append(facts, report.Fact{Name: name, Value: strings.TrimPrefix(j.sets[i]+": ", ": ") + fmt.Sprintf(format, args...)})
		}
		fact("merged", "%s in %s, to %s; %s left out",
			spell.Count(set.Crystals, "crystal"), set.File.Group.Symbol, spell.Count(len(set.File.HKL), "reflection"), spell.Count(set.Outliers, "outlying observation"))
		if left := j.leftOut(set); left != "" {
			fact("left out", "%s", left)
		}
		if set.OffLattice > 0 {
			fact("warning", "%s are left out, since the centring of %s forbids them: the crystals were indexed in another lattice",
				spell.Count(set.OffLattice, "observation"), set.File.Group.Symbol)
		}
		by := "to agree with the rest"
		if j.target.Reference != "" {
			by = "to agree with " + j.target.Reference
		}
		if set.Ways > 1 {
			fact("reindex", "%s of those crystals, %s: the lattice can be indexed in %d ways", spell.Number(set.Reindexed), by, set.Ways)
		}
		if !math.IsNaN(set.Likeness) {
			fact("likeness", "%.2f, the correlation with %s within shells", set.Likeness, j.target.Reference)
		}
		if math.IsNaN(set.Limit) {
			fact("cut at", "no limit can be suggested: too few reflections were measured twice, or CC½ is below 0.3 throughout")
		} else {
			fact("cut at", "%.2f Å is the suggested resolution limit, by a CC½ of 0.3; the file keeps every reflection", set.Limit)
		}
		if saved {
			facts = append(facts, report.Fact{Name: "mtz", Value: j.target.pathOf(j.sets[i])})
		}
	}
	return facts
}

func (j *Job) leftOut(set crystal.Merged) string {
	some := func(count int, why string) string {
		if count == 0 {
			return ""
		}
		return spell.Count(count, "crystal") + why
	}
	return strings.Join(slices.DeleteFunc([]string{
		some(set.OtherCell, fmt.Sprintf(" of another cell than %v", j.index.Cell)),
		some(set.Empty, " with no integrated reflections"),
		some(set.Rejected, " with no signal, or unlike the rest"),
	}, func(text string) bool { return text == "" }), "; ")
}
