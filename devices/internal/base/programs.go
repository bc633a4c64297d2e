package base

import (
	"fmt"
	"strings"
	"sync"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/kernels"
)

// Programs compiles each program once, on first use. Only the users of a program wait for it.
type Programs[T any] struct {
	compile func(*kernels.Program) (T, error)
	lasting func(error) bool

	mutex   sync.Mutex
	entries map[*kernels.Program]*compiled[T]
}

type compiled[T any] struct {
	mutex sync.Mutex
	value T
	ok    bool
	err   error // a lasting one
}

// NewPrograms returns an empty set. lasting tells the errors of compile that every try would meet
// from those that may pass, such as a lack of memory.
func NewPrograms[T any](compile func(*kernels.Program) (T, error), lasting func(error) bool) *Programs[T] {
	return &Programs[T]{compile: compile, lasting: lasting, entries: map[*kernels.Program]*compiled[T]{}}
}

// Get returns the compiled program. A lasting failure is kept, and wraps [devices.ErrCompile].
func (p *Programs[T]) Get(program *kernels.Program) (T, error) {
	p.mutex.Lock()
	entry := p.entries[program]
	if entry == nil {
		entry = &compiled[T]{}
		p.entries[program] = entry
	}
	p.mutex.Unlock()

	entry.mutex.Lock()
	defer entry.mutex.Unlock()
	if !entry.ok && entry.err == nil {
		switch value, err := p.compile(program); {
		case err == nil:
			entry.value, entry.ok = value, true
		case p.lasting(err):
			entry.err = fmt.Errorf("%s %w: %w", program.Name, devices.ErrCompile, err)
		default:
			return value, fmt.Errorf("compiling %s: %w", program.Name, err)
		}
	}
	return entry.value, entry.err
}

// All returns what has been compiled. No call of Get may be under way.
func (p *Programs[T]) All() []T {
	var all []T
	for _, entry := range p.entries {
		if entry.ok {
			all = append(all, entry.value)
		}
	}
	return all
}

// Source returns what a compiler is given for a program, with the lines numbered as their author has them.
func Source(program *kernels.Program) string {
	const byteOrderMark = "\uFEFF" // a compiler takes it only at the very start
	return Heading(program) + strings.TrimPrefix(program.Source, byteOrderMark) + "\n"
}

// Heading returns the lines that Source puts before the program's own.
func Heading(program *kernels.Program) string {
	return fmt.Sprintf("%s#line 1 %q\n", kernels.Prelude, program.Name)
}

// An Entry names an entry point of a program.
type Entry struct {
	Program *kernels.Program
	Name    string
}
