package develop

import (
	"context"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/workers"
)

// RunOn is [Plan.Run] by a pool of workers.
func (p *Plan) RunOn(ctx context.Context, pool workers.Pool, graph []modules.Module, report func(Outcome) error) error {
	if _, err := Encoding(graph); err != nil {
		return err
	}
	jobs := p.Pending()
	photos := make([]workers.Photo, len(jobs))
	for i, job := range jobs {
		photos[i] = workers.Photo{Raw: job.Input, Picture: job.Output}
	}
	done := 0
	for result, err := range pool.Develop(ctx, photos, p.Options, graph...) {
		if err == nil {
			err = report(outcomeOf(jobs[done], result))
		}
		if done++; err != nil {
			return err
		}
	}
	return nil
}
