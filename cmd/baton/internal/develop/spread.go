package develop

import (
	"context"

	"github.com/pixelbaton/baton/cmd/baton/internal/shard"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/workers"
)

// PlanShare is [Destination.Plan] for one share of a batch. Names must be distinct in the whole
// batch, but the pictures of other shares may exist by now.
func (d Destination) PlanShare(inputs []string, share shard.Share) (*Plan, error) {
	if share.Whole() {
		return d.Plan(inputs)
	}
	lenient := d
	lenient.Force, lenient.SkipExisting = true, false
	whole, err := lenient.Plan(inputs)
	if err != nil {
		return nil, err
	}
	first, end := share.Of(len(whole.Jobs))
	plan := &Plan{Jobs: whole.Jobs[first:end], Options: whole.Options}
	plan.Options.Replace = d.Force
	return plan, d.checkExisting(plan.Jobs)
}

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
