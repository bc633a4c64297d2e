package cachemgr

import (
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// admit reserves host memory for new runs, in order of arrival. Where only a consumer can make room
// for a job's next run, other jobs pass it, since that consumer may be waiting for one of them.
func (l *Ledger) admit() {
	host := l.host()
	var passed []uint64
	for at := 0; at < len(l.admitting); {
		q := l.admitting[at]
		if slices.Contains(passed, q.Job) {
			at++
			continue
		}
		cause := host.check(q.Reserve)
		if cause == nil && l.reserved+l.lasting+host.kept+q.Reserve > host.Budget {
			if l.working > 0 {
				return
			}
			if l.reserved > 0 {
				passed = append(passed, q.Job)
				continue
			}
			cause = host.check(q.Reserve + l.lasting)
		}
		l.admitting = slices.Delete(l.admitting, at, at+1)
		if cause != nil {
			l.deny(q, cause, messages.Key{})
			continue
		}
		l.ages++
		q.run.age, q.run.reserved, q.run.working = l.ages, q.Reserve, true
		l.reserved += q.Reserve
		l.working++
		l.wait(q)
	}
}

// finish leaves a run only the leases that are for its consumer.
func (l *Ledger) finish(r *run) {
	var onHost int64
	for _, held := range r.leases {
		if l.handTo(held, lent); held.buffer.place.id == messages.Host {
			onHost += held.buffer.size
		}
	}
	l.stopWork(r, onHost)
}

// stopWork takes back what a run retains, and all but so much of its reservation.
func (l *Ledger) stopWork(r *run, reserved int64) {
	for len(r.retained) > 0 {
		l.letGo(r, r.retained[0])
	}
	if r.working {
		l.working--
	}
	l.reserved += reserved - r.reserved
	r.reserved, r.working = reserved, false
}

// notComingBack returns how much of what a GPU has lent a job must not wait for. Another job's consumer
// may be waiting for this one, and its own consumer for a job that needs what this one holds.
func (l *Ledger) notComingBack(p *place, job uint64) (bytes int64) {
	waits := func(q *request) bool { return q.run.job != job && q.waited && q.run.request == q }
	if slices.ContainsFunc(l.admitting, func(q *request) bool { return q.Job != job }) || slices.ContainsFunc(l.waiting, waits) {
		return p.lent
	}
	for _, held := range l.loans {
		if held.holder == lent && held.buffer.place == p && held.run.job != job {
			bytes += held.buffer.size
		}
	}
	return bytes
}
