package curve

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// plainText spells headings in one way. A byte that is not UTF-8 is taken for Latin-1's ångström sign.
var plainText = strings.NewReplacer(
	"å", "a", "\ufffd", "a", "θ", "theta", "°", " deg", "⁻¹", "-1", "^", "", "{", "", "}", "", "$", "", `\aa`, "a", `\`, "", "<", "", ">", "", "_", " ",
)

func plain(heading string) string {
	return strings.TrimSpace(plainText.Replace(strings.ToLower(strings.TrimLeft(heading, "#!'% \t"))))
}

// An axis is a quantity as programs name it, with the units that it comes in.
type axis struct {
	name  *regexp.Regexp
	units []unit
}

// A unit's values, times the factor, are in the profile's unit of that name.
type unit struct {
	spelling *regexp.Regexp
	name     string
	factor   float64
}

var (
	pattern = regexp.MustCompile
	axes    = []axis{
		{pattern(`^(q|scattering vector|momentum transfer)\b`), []unit{{pattern(`\b(nm|nanomet)`), "q_nm", 1}, {pattern(`\b(a|ang\w*)\b`), "q", 1}}},
		{pattern(`^(2[- ]?th(eta)?|two[- ]?theta|tth)\b`), []unit{{pattern(`\brad`), "2theta", 180 / math.Pi}, {pattern(``), "2theta", 1}}},
		{pattern(`^d([- ]?spacings?)?\b`), []unit{{pattern(`\b(nm|nanomet)`), "d", 10}, {pattern(`\b(a|ang\w*)\b`), "d", 1}, {pattern(`\bm\b`), "d", 1e10}}},
		{pattern(`^(r|radius|radial distance)\b`), []unit{{pattern(`\b(mm|millimet)`), "r", 1}, {pattern(`\bm\b`), "r", 1000}}},
	}

	// otherAxis matches pyFAI's and Fit2D's axes that no profile has.
	otherAxis = pattern(`^(d\*2|log(10)?\((1\+)?q|arcsinh\(q|chi (deg|rad)|azimuth|r(adial distance)? \(?pixels?)`)

	intensityName  = pattern(`^(i|y|int|intensity|counts|mean)\b`)
	laterIntensity = pattern(`\s(i|y|int|intensity|counts)\b`)
	errorName      = pattern(`^(e|di|dy|sig|sigma|esd|err|errors?|std|sem|uncertainty)\b|\b(err|errors?|sigma)\b`)
	otherName      = pattern(`^(dq|dx|count|pixels|index)\b`)

	// strayUnit is one that stands apart from its name in a heading that spaces part.
	strayUnit = pattern(`\s+([(\[])`)
)

func axisOf(heading string) int {
	return slices.IndexFunc(axes, func(a axis) bool { return a.name.MatchString(heading) })
}

func isAxis(heading string) bool { return axisOf(heading) >= 0 || otherAxis.MatchString(heading) }

// headings returns the columns' names in a line.
func headings(line string) []string {
	line = strings.TrimLeft(line, "#!'% ")
	names := cells(strayUnit.ReplaceAllString(line, "$1"))
	if !strings.ContainsAny(line, ";\t") && strings.Contains(line, ",") {
		names = strings.Split(strings.ReplaceAll(line, `"`, ""), ",")
	}
	for i := range names {
		names[i] = plain(names[i])
	}
	return names
}

// names gives each column its heading, with any unit from a line below that. Only the header's last two
// lines count, since the others may hold any text.
func (t *table) names() []string {
	header := slices.Concat([]string{"", ""}, t.header[max(len(t.header)-2, 0):])
	line := header[len(header)-1]
	above, last := headings(header[len(header)-2]), headings(line)
	switch {
	case len(last) == t.columns && len(above) == t.columns && slices.ContainsFunc(above, isAxis) && !slices.ContainsFunc(last, isAxis):
		for i := range above {
			above[i] += " " + last[i]
		}
		return above
	case len(last) == t.columns && (strings.ContainsAny(line, ",;\t") || slices.ContainsFunc(last, intensityName.MatchString)):
		return last
	}
	// The line starts with the axis, and may name nothing else, as in a .chi.
	names := make([]string, t.columns)
	if first := laterIntensity.Split(plain(line), 2)[0]; isAxis(first) {
		names[0] = first
	}
	return names
}

// roles says which columns are the axis, the intensity and the error. Those that have no heading come in that order.
func (t *table) roles(names []string) (x, y, e int) {
	var free []int
	for i := range min(t.columns, 64) {
		if t.column(i) != nil {
			free = append(free, i)
		}
	}
	take := func(is func(name string) bool) int {
		i := slices.IndexFunc(free, func(column int) bool { return is(names[column]) })
		if i < 0 {
			return -1
		}
		column := free[i]
		free = slices.Delete(free, i, i+1)
		return column
	}
	if names[0] == "" && names[1] != "" && len(free) > 2 && free[0] == 0 { // the index that pandas writes
		free = free[1:]
	}
	x, e, y = take(isAxis), take(errorName.MatchString), take(intensityName.MatchString)
	for _, role := range []*int{&x, &y, &e} {
		if *role < 0 {
			*role = take(func(name string) bool { return role != &e || !otherName.MatchString(name) })
		}
	}
	return x, y, e
}

// unitOf reads the heading of the axis.
func unitOf(heading string) (name string, factor float64, err error) {
	if otherAxis.MatchString(heading) {
		return "", 0, fmt.Errorf("its axis is %.40q, and not q, 2θ, d or r", heading)
	}
	if i := axisOf(heading); i >= 0 {
		rest := axes[i].name.ReplaceAllString(heading, "")
		if j := slices.IndexFunc(axes[i].units, func(u unit) bool { return u.spelling.MatchString(rest) }); j >= 0 {
			return axes[i].units[j].name, axes[i].units[j].factor, nil
		}
	}
	return "", 1, nil
}
