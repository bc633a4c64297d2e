//go:build !amd64 || purego

package preprocess

func (*rule) applyVectors(*Record, span, []byte) int { return 0 }
func (*worker) runFused(*rule, span, []byte) int     { return 0 }
func (*rule) finish()                                {}
