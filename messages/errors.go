package messages

import (
	"fmt"
	"runtime/debug"
)

// A PanicError is a panic in a module or kernel. It fails the run, not the program.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("panic: %v", e.Value)
}

// CatchPanic, when deferred, turns a panic into a *PanicError in *err.
func CatchPanic(err *error) {
	if value := recover(); value != nil {
		*err = &PanicError{Value: value, Stack: debug.Stack()}
	}
}
