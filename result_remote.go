package baton

// SetValues gives a result that was computed elsewhere what its modules measured. The result is
// then the only frame of its batch.
func (r *Result) SetValues(values []any) {
	r.Index, r.values = 0, make([][]any, len(values))
	for i := range values {
		r.values[i] = values[i : i+1]
	}
}
