package baton

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/messages"
)

// An inbox is an address whose messages go straight to a function, on the sender's goroutine.
// It is where the actors' world ends and that of blocking callers begins.
type inbox func(message any)

func (i inbox) SendUserMessage(_ *actor.PID, message any)   { i(actor.UnwrapEnvelopeMessage(message)) }
func (i inbox) SendSystemMessage(_ *actor.PID, message any) { i(message) }
func (inbox) Stop(*actor.PID)                               {}

// listen gives an address to a function that never blocks.
func (s *System) listen(receive inbox) (address messages.Address, hangUp func()) {
	registry := s.actors.ProcessRegistry
	address, _ = registry.Add(receive, registry.NextId())
	return address, func() { registry.Remove(address) }
}

// request sends a message, and returns the function that waits for its one answer.
// That gives nil if the engine has failed.
func (s *System) request(to messages.Address, compose func(replyTo messages.Address) any) (await func() any) {
	answers := make(chan any, 1)
	address, hangUp := s.listen(func(answer any) {
		select {
		case answers <- answer:
		default:
		}
	})
	s.actors.Root.Send(to, compose(address))
	return func() any {
		defer hangUp()
		select {
		case answer := <-answers:
			return answer
		case <-s.health.Done():
			return nil
		}
	}
}
