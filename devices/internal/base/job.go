package base

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/pixelbaton/baton/messages"
)

// A Job is checked work on a queue. Each queue has one Job, which it uses again after Finish.
type Job struct {
	Queue int
	Work  *messages.Work

	driver          *driver
	done            func(messages.Timings, error)
	busy, cancelled atomic.Bool
}

// Skip returns the error to finish with if no more of the job should begin, and else nil.
func (j *Job) Skip() error {
	if err := j.driver.loss(); err != nil {
		return err
	}
	if j.cancelled.Load() {
		return context.Canceled
	}
	return nil
}

// Finish reports the outcome, once the device no longer touches the work's buffers.
func (j *Job) Finish(timings messages.Timings, err error) {
	d, done := j.driver, j.done
	if err = d.note(err); d.loss() != nil {
		err = d.loss()
	}
	j.Work, j.done = nil, nil
	j.busy.Store(false)
	done(timings, err)
	d.outstanding.Done()
}

// Parts gives each part of the work with its launches. Undivided work gives them all, with nil.
func (j *Job) Parts() iter.Seq2[*messages.Part, []messages.Launch] {
	return func(yield func(*messages.Part, []messages.Launch) bool) {
		rest := j.Work.Launches
		if len(j.Work.Parts) == 0 {
			yield(nil, rest)
			return
		}
		for i := range j.Work.Parts {
			part := &j.Work.Parts[i]
			if !yield(part, rest[:part.Launches]) {
				return
			}
			rest = rest[part.Launches:]
		}
	}
}

// Each calls do for each item, up to the first error or until the job is to be skipped.
func Each[T any](job *Job, items []T, do func(T) error) error {
	for _, item := range items {
		if err := job.Skip(); err != nil {
			return err
		}
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}
