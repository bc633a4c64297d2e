// Package library loads system libraries at run time, so that building needs no C compiler and
// the program starts where they are absent.
package library

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"
)

// ErrMissing is wrapped by the error for a library or symbol that cannot be loaded.
var ErrMissing = errors.New("cannot be loaded")

// A Library is a shared library. It stays loaded until the program ends.
type Library struct {
	soname string
	handle uintptr
}

// Open loads the first of the sonames that the system has. If there is none, the error says what
// the library is ("HDF5") and which Debian package holds it. Callers wrap it in [sync.OnceValues].
func Open(what, debianPackage string, sonames ...string) (*Library, error) {
	runtime.LockOSThread() // dlerror is by thread
	defer runtime.UnlockOSThread()
	var causes []string
	for _, soname := range sonames {
		handle, err := purego.Dlopen(soname, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if err == nil {
			return &Library{soname: soname, handle: handle}, nil
		}
		// A library that is there and broken needs its cause shown; one that is absent does not.
		if !strings.HasPrefix(err.Error(), soname+": cannot open shared object file: No such file") {
			causes = append(causes, err.Error())
		}
	}
	if causes == nil {
		causes = []string{"found no " + strings.Join(sonames, " or ")}
	}
	return nil, fmt.Errorf("%s %w (%s): install the Debian package %s",
		what, ErrMissing, strings.Join(causes, "; "), debianPackage)
}

// Symbol returns the address of a function, for [purego.SyscallN], or of a variable.
func (l *Library) Symbol(name string) (uintptr, error) {
	address, err := purego.Dlsym(l.handle, name)
	if err != nil {
		return 0, fmt.Errorf("%s of %s %w: %w", name, l.soname, ErrMissing, err)
	}
	return address, nil
}

// Bind looks up symbols by name. Each target is a *uintptr, which takes the address, or a pointer
// to a variable of function type, which becomes a call of it as with [purego.RegisterFunc].
func (l *Library) Bind(targets map[string]any) error {
	for name, target := range targets {
		address, err := l.Symbol(name)
		if err != nil {
			return err
		}
		if raw, ok := target.(*uintptr); ok {
			*raw = address
		} else {
			purego.RegisterFunc(target, address)
		}
	}
	return nil
}
