// Package actors holds the pipeline and module actors, and spawns a whole engine. It is the engine's
// own: programs use package baton.
//
// Each actor is a thin wrapper round a state machine that never blocks, starts a goroutine or takes
// a lock. A program and the simulator run the same engine, and differ only in the drivers, the
// clients, the clock and the mailboxes that they give it.
package actors

import (
	"fmt"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/cachemgr"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// The messages that carry graphs and their stages.
type (
	Open    = messages.Open[*modules.Graph]
	Process = messages.Process[*modules.Stage]
)

// A Device is a driver and the part it plays.
type Device struct {
	Name   string
	Driver devices.Driver
	Budget int64

	// Standby keeps runs from being placed on the CPU. Steps still fall back to it.
	Standby bool
}

// A Config describes an engine.
type Config struct {
	// Devices begins with the CPU.
	Devices []Device
	Clock   messages.Clock

	// Window is how many runs of a job may be under way at once. BatchPixels is the size of batch to ask for.
	Window, BatchPixels int

	// Generations is how many outputs of each step an interactive pipeline keeps cached.
	Generations int

	// Props gives the dispatcher, mailbox or middleware of the actor of that name. One whose name ends
	// in ".planner" runs the code of a pipeline's modules, which may be slow.
	Props func(name string) []actor.PropsOption

	// Outbox, if set, takes what the actors other than planners send, in place of their contexts.
	Outbox messages.Outbox

	// Broken is told of a panic in the engine itself, which is a fault in Baton or a breach of its protocol.
	Broken func(error)
}

// An Engine is a cache manager and its devices, on which pipelines run.
type Engine struct {
	// Cache is the address of the cache manager.
	Cache messages.Address

	config  Config
	root    *actor.RootContext
	devices []device
}

// A device is what pipelines and modules know of one.
type device struct {
	messages.DeviceInfo
	address messages.Address
}

// A machine is the pure core of an actor.
type machine interface {
	Handle(message any, out messages.Outbox)
}

// A machineActor makes an actor of a machine that nobody supervises.
type machineActor struct {
	machine machine
	*Config
}

func (s *machineActor) Receive(ctx actor.Context) {
	if err := s.handle(ctx); err != nil {
		s.Broken(fmt.Errorf("while handling %T: %w", ctx.Message(), err))
	}
}

func (s *machineActor) handle(ctx actor.Context) (err error) {
	defer messages.CatchPanic(&err)
	switch message := ctx.Message(); message.(type) {
	case *actor.Started, *actor.Stopping, *actor.Stopped, *actor.Terminated:
	default:
		s.machine.Handle(message, s.outbox(ctx))
	}
	return nil
}

func (c *Config) outbox(ctx actor.Context) messages.Outbox {
	if c.Outbox != nil {
		return c.Outbox
	}
	return ctx
}

// Spawn starts the device actors and the cache manager.
func Spawn(system *actor.ActorSystem, config Config) *Engine {
	e := &Engine{config: config, root: system.Root}
	var machines []*devices.Device
	var places []cachemgr.Device
	for id, given := range config.Devices {
		info := given.Driver.Info()
		info.Name = given.Name
		machine := devices.New(messages.DeviceID(id), given.Name, given.Driver)
		address := e.spawn(given.Name, &machineActor{machine, &e.config})
		machines = append(machines, machine)
		e.devices = append(e.devices, device{info, address})
		places = append(places, cachemgr.Device{Name: given.Name, Address: address, Budget: given.Budget, MaxBuffer: info.MaxBuffer, Peers: info.Peers})
	}
	e.Cache = e.spawn("cache", &machineActor{cachemgr.New(places), &e.config})
	for id, machine := range machines {
		machine.Connect(devices.Links{Self: e.devices[id].address, Cache: e.Cache, Post: e.root, Clock: config.Clock})
	}
	return e
}

func (e *Engine) spawn(name string, receiver actor.Actor) messages.Address {
	return e.root.Spawn(e.props(name, receiver))
}

func (e *Engine) props(name string, receiver actor.Actor) *actor.Props {
	return actor.PropsFromProducer(func() actor.Actor { return receiver }, e.config.Props(name)...)
}

// deviceNamed returns the GPU of a name, or else the host.
func (e *Engine) deviceNamed(name string) messages.DeviceID {
	return messages.DeviceID(max(slices.IndexFunc(e.devices, func(d device) bool { return d.Name == name }), 0))
}

// SpawnPipeline starts a pipeline actor. Its number, from 1, must be unique in the engine.
// To end it, send it Shutdown and stop it once it is Idle.
func (e *Engine) SpawnPipeline(number int, kind messages.Kind) messages.Address {
	p := newPipeline(e, number, kind)
	return e.spawn(p.name, &supervisor{machineActor{p, &e.config}, p})
}

// Addresses returns the engine's own actors, to be stopped after a final Flush.
func (e *Engine) Addresses() []messages.Address {
	addresses := []messages.Address{e.Cache}
	for _, d := range slices.Backward(e.devices) {
		addresses = append(addresses, d.address)
	}
	return addresses
}
