package merging

import "math"

const expSteps, expReach = 16, 60

var exps = func() (table [2*expReach*expSteps + 1]float64) {
	for i := range table {
		table[i] = math.Exp(float64(i)/expSteps - expReach)
	}
	return table
}()

// boundedExp is good to a part in a million, and is level beyond ±60. math.Exp took an eighth of a merge's time.
func boundedExp(x float64) float64 {
	place := (x + expReach) * expSteps
	if !(place > 0) {
		place = 0
	} else if place > 2*expReach*expSteps {
		place = 2 * expReach * expSteps
	}
	i := int(place)
	rest := (place - float64(i)) / expSteps
	return exps[i] * (1 + rest*(1+rest*(0.5+rest*(1.0/6))))
}
