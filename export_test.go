package baton

import "time"

// BusyTimes returns how long each goroutine of the actors has worked, and how long the pipelines' planners.
func (s *System) BusyTimes() (actors []time.Duration, planners time.Duration) {
	return s.threads.Busy()
}

// Window returns how many batches a stream has under way by default.
func (s *System) Window() int { return s.config.Window }
