package dispatch

import "github.com/asynkron/protoactor-go/actor"

type mailbox struct {
	loop    *Loop
	address *actor.PID
	invoker actor.MessageInvoker

	// held keeps what arrives between an actor's panic and its supervisor's decision.
	suspended bool
	held      []letter
}

func (m *mailbox) PostUserMessage(message any)   { m.loop.post(letter{m, message, false}) }
func (m *mailbox) PostSystemMessage(message any) { m.loop.post(letter{m, message, true}) }
func (m *mailbox) Start()                        {}
func (m *mailbox) UserMessageCount() int         { return 0 } // they wait in the loop

func (m *mailbox) RegisterHandlers(invoker actor.MessageInvoker, _ actor.Dispatcher) {
	m.invoker, m.address = invoker, invoker.(actor.Context).Self()
	m.loop.group.mailboxes.Store(m.address, m)
}

func (m *mailbox) deliver(next letter) {
	defer func() {
		if reason := recover(); reason != nil {
			m.suspended = true
			m.invoker.EscalateFailure(reason, next.message)
		}
	}()
	if !next.system {
		if m.suspended {
			m.held = append(m.held, next)
		} else {
			m.invoker.InvokeUserMessage(next.message)
		}
		return
	}
	switch next.message.(type) {
	case *actor.SuspendMailbox:
		m.suspended = true
	case *actor.ResumeMailbox:
		held := m.held
		m.suspended, m.held = false, nil
		for _, waiting := range held {
			m.deliver(waiting)
		}
	default:
		m.invoker.InvokeSystemMessage(next.message)
		if _, stops := next.message.(*actor.Stop); stops {
			if m.loop.group.mailboxes.Delete(m.address); m.loop.single {
				m.loop.end()
			}
		}
	}
}
