//go:build !amd64 || noasm

package preprocess

func (*rule) applyVectors(*Record, span, []byte) int { return 0 }

func (r *rule) narrowVectors(record *Record, s span, planes []byte, stride int) uint64 {
	return r.narrowWords(record, s, planes, stride)
}

func (*rule) finish() {}

func copyPastCache(to, from []byte) { copy(to, from) }
