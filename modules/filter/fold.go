package filter

import "math"

// A Fold is how a reduction makes one total of a term's values.
type Fold int

// The folds. Min and Max pass over a NaN. Of no values they give the greatest and the least int64, or
// an infinity.
const (
	Sum Fold = iota
	Min
	Max
)

// lanes is how many threads share a row on a GPU. They take its values in turn.
const lanes = 64

// totalBytes is the size of an int64 and of a floatTotal.
const totalBytes = 8

func (f Fold) noInts() int64 { return [...]int64{0, math.MaxInt64, math.MinInt64}[f] }

func (f Fold) noFloats() float64 { return [...]float64{0, math.Inf(1), math.Inf(-1)}[f] }

func (f Fold) ints(values []int64) int64 {
	total := f.noInts()
	switch f {
	case Sum:
		for _, value := range values {
			total += value
		}
	case Min:
		for _, value := range values {
			total = min(total, value)
		}
	case Max:
		for _, value := range values {
			total = max(total, value)
		}
	}
	return total
}

// A floatTotal keeps what rounding took from a sum, which gives nearly a double's digits without one.
type floatTotal struct{ value, error float32 }

func (t floatTotal) float64() float64 {
	if math.IsInf(float64(t.value), 0) {
		return float64(t.value) // whose error is NaN
	}
	return float64(t.value) + float64(t.error)
}

// plus is Knuth's TwoSum.
func (t floatTotal) plus(other floatTotal) floatTotal {
	sum := t.value + other.value
	added := sum - t.value
	return floatTotal{sum, (t.error + other.error) + ((t.value - (sum - added)) + (other.value - added))}
}

func (f Fold) merge(a, b floatTotal) floatTotal {
	switch {
	case f == Sum:
		return a.plus(b)
	case f == Min && b.value < a.value, f == Max && b.value > a.value:
		return b
	}
	return a
}

// floats and floatTotals fold in the order of reduction.cuh: along each lane, and then across the lanes.
func (f Fold) floats(values []float64) floatTotal {
	totals := f.emptyLanes()
	if f == Sum {
		for i, value := range values {
			totals[i%lanes] = totals[i%lanes].plus(floatTotal{value: float32(value)})
		}
		return f.mergeLanes(&totals)
	}
	for i, value := range values {
		if total := &totals[i%lanes].value; f == Min && float32(value) < *total || f == Max && float32(value) > *total {
			*total = float32(value)
		}
	}
	return f.mergeLanes(&totals)
}

func (f Fold) floatTotals(values []floatTotal) floatTotal {
	totals := f.emptyLanes()
	for i, value := range values {
		totals[i%lanes] = f.merge(totals[i%lanes], value)
	}
	return f.mergeLanes(&totals)
}

func (f Fold) emptyLanes() (totals [lanes]floatTotal) {
	fill(totals[:], floatTotal{value: float32(f.noFloats())})
	return totals
}

func (f Fold) mergeLanes(totals *[lanes]floatTotal) floatTotal {
	for apart := lanes / 2; apart > 0; apart /= 2 {
		for i := range apart {
			totals[i] = f.merge(totals[i], totals[i+apart])
		}
	}
	return totals[0]
}

// fill doubles what it has written, since copying is faster than a loop.
func fill[T any](values []T, value T) {
	values[0] = value
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}
