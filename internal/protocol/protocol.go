// Package protocol holds the messages that only Baton's own packages exchange. The others are in messages.
package protocol

import (
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Planner ends the name of the actor that runs a pipeline's calls. It is the one actor that may
// block, so a program gives it a goroutine of its own.
const Planner = ".planner"

// Call has a pipeline's planner run the code of its modules. The answer is Called. Until then, what
// Do touches is the planner's, and so are the leases.
type Call struct {
	Run     messages.RunID // 0 if it is for no run
	ReplyTo messages.Address
	Leases  []messages.LeaseID
	Do      func() error
}

// Called answers Call. A panic is a *messages.PanicError.
type Called struct {
	Run messages.RunID
	Err error
}

// Consult has a pipeline's planner run a client's function. The answer is Called. Do gets the graph and
// the settings of the last Reconfigure, or version 0 if there was none.
type Consult struct {
	ReplyTo messages.Address
	Do      func(graph *modules.Graph, settings any, version int) error
}

// Reconfigure gives a pipeline new settings, for every batch that is announced after its answer,
// Reconfigured. It changes nothing if the graph does not suit a job's latest input.
type Reconfigure struct {
	ReplyTo messages.Address
	Graph   *modules.Graph

	// Settings comes back with each result that the graph makes.
	Settings any
}

// Reconfigured answers Reconfigure.
type Reconfigured struct {
	Version int
	Err     error
}
