package input

import (
	"context"
	"time"
)

// pollInterval is how often a file that is awaited is looked for. Network file systems send no notice.
const pollInterval = 50 * time.Millisecond

// Wait asks until the answer is yes, and reports whether that came within the timeout.
// Its error is the context's.
func Wait(ctx context.Context, timeout time.Duration, ready func() bool) (bool, error) {
	for deadline := time.Now().Add(timeout); !ready(); {
		left := time.Until(deadline)
		if left <= 0 {
			return false, nil
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(min(left, pollInterval)):
		}
	}
	return true, nil
}
