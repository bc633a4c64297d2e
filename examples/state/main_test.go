package main

import (
	"testing"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/moduletest"
)

func Example() {
	main()
	// Output:
	// to frame 0: [1 10]
	// to frame 1: [2 15]
	// to frame 2: [4 30]
	// the series: [4 30]
}

func TestRunningMean(t *testing.T) {
	frames := modules.Image{Sample: messages.Int32, Channels: 1, Width: 50, Height: 30}
	moduletest.Check(t, moduletest.Case{Module: RunningMean{}, Input: frames})
}
