package shell

import (
	"fmt"
	"strings"
	"sync"

	"github.com/pixelbaton/baton/kernels"
)

// Programs compiles each program once, on first use. Only the users of a program wait for it.
type Programs[T any] struct {
	compile func(*kernels.Program) (T, error)

	mutex   sync.Mutex
	entries map[*kernels.Program]*compiled[T]
}

type compiled[T any] struct {
	mutex sync.Mutex
	value T
	ok    bool
}

// NewPrograms returns an empty set.
func NewPrograms[T any](compile func(*kernels.Program) (T, error)) *Programs[T] {
	return &Programs[T]{compile: compile, entries: map[*kernels.Program]*compiled[T]{}}
}

// Get returns the compiled program. A failure is not kept, since a lack of memory can cause it.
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
	if !entry.ok {
		value, err := p.compile(program)
		if err != nil {
			return value, fmt.Errorf("compiling %s: %w", program.Name, err)
		}
		entry.value, entry.ok = value, true
	}
	return entry.value, nil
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
