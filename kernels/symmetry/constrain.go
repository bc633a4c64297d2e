package symmetry

import "slices"

// A rule is what a group asks of a cell.
type rule struct {
	words        string
	equalLengths int // from a on
	equalAngles  int
	angles       [3]float64 // 0 if free
}

func (g *Group) rule() rule {
	switch family := g.class.family; {
	case family == 'm' && g.UniqueAxis == 'a':
		return rule{"β = γ = 90°", 1, 1, [3]float64{0, 90, 90}}
	case family == 'm' && g.UniqueAxis == 'b':
		return rule{"α = γ = 90°", 1, 1, [3]float64{90, 0, 90}}
	case family == 'm':
		return rule{"α = β = 90°", 1, 1, [3]float64{90, 90, 0}}
	case family == 'o':
		return rule{"α = β = γ = 90°", 1, 1, [3]float64{90, 90, 90}}
	case family == 't':
		return rule{"a = b and α = β = γ = 90°", 2, 1, [3]float64{90, 90, 90}}
	case family == 'h' && g.UniqueAxis == 'c':
		return rule{"a = b, α = β = 90° and γ = 120°", 2, 1, [3]float64{90, 90, 120}}
	case family == 'h':
		return rule{"a = b = c and α = β = γ", 3, 3, [3]float64{}}
	case family == 'c':
		return rule{"a = b = c and α = β = γ = 90°", 3, 1, [3]float64{90, 90, 90}}
	}
	return rule{equalLengths: 1, equalAngles: 1}
}

// Constrain returns the nearest cell that obeys the group.
func (g *Group) Constrain(cell Cell) Cell {
	r, numbers := g.rule(), cell.Numbers()
	level(numbers[:r.equalLengths])
	level(numbers[3:][:r.equalAngles])
	for i, angle := range r.angles {
		if angle != 0 {
			numbers[3+i] = angle
		}
	}
	return cellOf(numbers)
}

// level sets the values to their mean. Equal ones stay the same to the last bit.
func level(values []float64) {
	mean := values[0]
	for _, value := range values {
		mean += (value - values[0]) / float64(len(values))
	}
	for i := range values {
		values[i] = mean
	}
}

// fits allows slack times 1% between equal lengths, and slack times 0.5° in an angle.
func (g *Group) fits(cell Cell, slack float64) bool {
	const rounding = 1e-9
	given, ideal := cell.Numbers(), g.Constrain(cell).Numbers()
	for i := 3; i < 6; i++ {
		if max(given[i]-ideal[i], ideal[i]-given[i]) > slack*0.5+rounding {
			return false
		}
	}
	equal := given[:g.rule().equalLengths]
	return slices.Max(equal)-slices.Min(equal) <= slack*0.01*slices.Max(equal)+rounding
}
