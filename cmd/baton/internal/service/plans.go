package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/internal/outfile"
)

// The files of a series are its name with these.
const ResultsSuffix, MasterSuffix = ".h5", "_master.h5"

// maxPlans is how many may wait for series that analysis has yet to reach.
const maxPlans = 1024

// A Plan is what a series is told before it starts.
type Plan struct {
	Name string         `json:"name,omitempty" maxLength:"200" doc:"Its results go to NAME.h5 under the root, and with --keep its frames to NAME_master.h5. It may have folders."`
	Grid *centring.Grid `json:"grid,omitempty"`
}

// Plans are those that no series has taken.
type Plans struct {
	// Refusal, if set, says why no series can be given one, and NoGrid why none can be given a grid.
	Refusal, NoGrid string

	// Behind, if set, reports whether frames arrive late, so that their time says nothing of their plan.
	Behind func() bool

	mutex   sync.Mutex
	waiting []timedPlan
}

type timedPlan struct {
	Plan
	given time.Time

	// follows says that it does not replace the one before it, whose series may still be waiting in the detector.
	follows bool
}

// Take returns the plan that stood when a series' first frame arrived. Analysis may lag, so later ones stay for later series.
func (p *Plans) Take(arrived time.Time) (plan Plan) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for len(p.waiting) > 0 && !p.waiting[0].given.After(arrived) {
		if plan, p.waiting = p.waiting[0].Plan, p.waiting[1:]; len(p.waiting) > 0 && p.waiting[0].follows {
			break
		}
	}
	return plan
}

func (p *Plans) put(plan Plan) {
	follows := plan != Plan{} && p.latest() != Plan{} && p.Behind != nil && p.Behind()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waiting = append(p.waiting[max(len(p.waiting)+1-maxPlans, 0):], timedPlan{plan, time.Now(), follows})
}

func (p *Plans) latest() Plan {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.waiting) == 0 {
		return Plan{}
	}
	return p.waiting[len(p.waiting)-1].Plan
}

func (s *Server) servePlans() {
	const path = "/next-series"
	handle(s, get(path, "What the next series has been given"), func(context.Context, *struct{}) (Plan, error) { return s.Plans.latest(), nil })
	handle(s, operation(http.MethodPut, path, "Give the next series its name and its grid"), func(_ context.Context, in *struct{ Body Plan }) (Plan, error) {
		return s.plan(in.Body)
	})
	handle(s, operation(http.MethodDelete, path, "Take those back"), func(context.Context, *struct{}) (Plan, error) { return s.plan(Plan{}) })
}

func (s *Server) plan(plan Plan) (Plan, error) {
	if s.Plans.Refusal != "" {
		return plan, huma.Error409Conflict(s.Plans.Refusal)
	} else if err := s.unlessStopped(); err != nil {
		return plan, err
	}
	if plan.Grid != nil && s.Plans.NoGrid != "" {
		return plan, huma.Error409Conflict(s.Plans.NoGrid)
	} else if plan.Grid != nil {
		if err := plan.Grid.Validate(); err != nil {
			return plan, huma.Error422UnprocessableEntity("grid: " + err.Error())
		}
	}
	if plan.Name != "" {
		plan.Name = stemOf(plan.Name)
		if err := CheckName(s.Root, plan.Name); errors.Is(err, fs.ErrExist) {
			return plan, huma.Error409Conflict("name: " + err.Error())
		} else if err != nil {
			return plan, huma.Error422UnprocessableEntity("name: " + err.Error())
		} else if err := outfile.CheckFolder(filepath.Join(s.Root, "any")); err != nil {
			return plan, refusal(http.StatusConflict, "name: nothing can be written in %s: %v", s.Root, err)
		}
	}
	s.Plans.put(plan)
	return plan, nil
}

// stemOf lets a name be given as that of either file.
func stemOf(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, MasterSuffix), ResultsSuffix)
}

// CheckName refuses a name whose files would lie outside a folder. If any exists, of those that --keep writes too, the error wraps [fs.ErrExist].
func CheckName(folder, name string) error {
	odd := func(part string) bool {
		return part == "" || part[0] == '.' || strings.ContainsFunc(part, unicode.IsControl)
	}
	if slices.ContainsFunc(strings.Split(name, "/"), odd) {
		return fmt.Errorf("%q is no plain name within %s, such as lyso_1 or puck3/lyso_1", name, folder)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // nothing was written
	for _, suffix := range []string{ResultsSuffix, MasterSuffix, "_data_000001.h5", ".geom", ".lst"} {
		if _, err := root.Lstat(name + suffix); err == nil {
			return fmt.Errorf("%s: %w", filepath.Join(folder, name+suffix), fs.ErrExist)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%q cannot be written within %s: %w", name, folder, errors.Unwrap(err))
		}
	}
	return nil
}
