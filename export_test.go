package baton

import "time"

// BusyTimes returns how long the actors' goroutine has worked, and how long the pipelines' planners.
func (s *System) BusyTimes() (actors, planners time.Duration) {
	return s.loop.Busy()
}
