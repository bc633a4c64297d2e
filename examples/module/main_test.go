package main

import (
	"testing"

	"github.com/pixelbaton/baton/moduletest"
)

func TestEmboss(t *testing.T) {
	moduletest.Check(t, moduletest.Case{Module: Emboss{Depth: 1.5}, Input: rgb(120, 90), Tolerance: 1e-6})
}

func Example() {
	main()
	// Output: [0.25 0.25 0.25 0.75 0.25 0] <nil>
}
