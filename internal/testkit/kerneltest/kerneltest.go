// Package kerneltest holds what the tests of the decoders share.
package kerneltest

import (
	"flag"
	"os"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/pixelbaton/baton/internal/isa"
)

// Check checks a property with the same cases on every run, unless -rapid.seed chooses others.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// EachSet runs a subtest for each instruction set that this machine has.
func EachSet(t *testing.T, test func(t *testing.T, set isa.Set)) {
	for _, set := range isa.Available() {
		t.Run(set.String(), func(t *testing.T) { test(t, set) })
	}
}

// A Cleaner is a test or one case of a property.
type Cleaner interface {
	Cleanup(func())
	Fatal(...any)
}

// Guarded returns a copy of content that ends where an inaccessible page begins, so that to read
// or write past it is a fault. The copy lasts as long as the test.
func Guarded(t Cleaner, content []byte) []byte {
	page := os.Getpagesize()
	end := (len(content) + page - 1) / page * page
	memory, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := unix.Munmap(memory); err != nil {
			t.Fatal(err)
		}
	})
	if err := unix.Mprotect(memory[end:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	guarded := memory[end-len(content) : end : end]
	copy(guarded, content)
	return guarded
}
