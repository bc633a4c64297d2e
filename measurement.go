package baton

import (
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// A Measurement is one value of a frame, with the name of the node that measured it.
type Measurement struct {
	Node  string
	Value any
}

// Value returns what a module measured in the frame: the first value of type T. Its lists must not be changed,
// not even sorted, since a sink may read them after its Add has returned.
func Value[T any](result *Result) (value T, ok bool) {
	for measured := range result.measured {
		if value, ok = measured.Value.(T); ok {
			break
		}
	}
	return value, ok
}

// Measurements returns all that the nodes measured in the frame, in the order of the graph. A node
// that did not run on the frame has none. It is empty if the frame has an error.
func (r *Result) Measurements() []Measurement {
	if r.Err != nil {
		return nil
	}
	return slices.AppendSeq(make([]Measurement, 0, len(r.measures)), r.measured)
}

// Values returns the values of [Result.Measurements].
func (r *Result) Values() []any {
	if r.Err != nil {
		return nil
	}
	values := make([]any, 0, len(r.measures))
	for measured := range r.measured {
		values = append(values, measured.Value)
	}
	return values
}

func (r *Result) measured(yield func(Measurement) bool) {
	for i := 0; r.Err == nil && i < len(r.measures); i++ {
		if value, ok := r.measures[i].Of(r.Index); ok && !yield(Measurement{r.measures[i].Node, value}) {
			return
		}
	}
}

// SetMeasurements gives a result that was computed elsewhere what its nodes measured. The result is
// then the only frame of its batch.
func (r *Result) SetMeasurements(all []Measurement) {
	r.Index, r.measures = 0, make([]messages.Measure, len(all))
	values := make([]any, len(all))
	for i, measured := range all {
		values[i] = measured.Value
		r.measures[i] = messages.Measure{Node: measured.Node, Values: values[i : i+1]}
	}
}

// SetValues is [Result.SetMeasurements] for values whose nodes are unknown.
func (r *Result) SetValues(values []any) {
	all := make([]Measurement, len(values))
	for i, value := range values {
		all[i].Value = value
	}
	r.SetMeasurements(all)
}
