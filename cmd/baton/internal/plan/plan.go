package plan

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/cluster"
)

// A Source is where frames start.
type Source string

// The sources.
const (
	Host Source = "host" // in pinned memory, where each machine receives its own share
	File Source = "file" // in files in the page cache
)

// A Limit is a part that can bound the rate.
type Limit string

// The limits.
const (
	Kernels     Limit = "the GPUs' kernels"
	Bus         Limit = "the GPUs' buses"
	Engine      Limit = "the actors' one thread"
	Pipeline    Limit = "the pipeline's one thread"
	Cores       Limit = "the cores that finish spots"
	Window      Limit = "the window of batches"
	PageCache   Limit = "the page cache"
	HostMemory  Limit = "the host's memory"
	Storage     Limit = "the file system"
	Coordinator Limit = "the coordinator"
)

// The most that is planned.
const (
	MaxNodes       = 256
	MaxGPUsPerNode = 64
	MaxCores       = 4096
)

// A Model is a workload, and what a bench on one GPU cannot tell.
type Model struct {
	Workload Workload
	From     Source

	// BatchCost is the time that a machine's actors spend on a batch. ResultCost is the time that a
	// coordinator spends on a frame, and 0 if machines take shares and have none. Only files have one.
	BatchCost, ResultCost time.Duration

	// PipelineCost is the time of a batch's plans and readers, on their pipeline's own goroutine.
	PipelineCost time.Duration

	// Cores is how many a machine has for the workload's Join.
	Cores int

	// HostBandwidth is what one machine's memory gives all its GPUs, and StorageBandwidth what the file
	// system gives all machines, in bytes a second. Each is 0 if it keeps up.
	HostBandwidth, StorageBandwidth float64
}

// A Prediction is what so many machines would do.
type Prediction struct {
	Nodes, GPUsPerNode int

	// Rate is the most frames a second. Efficiency is that over the rate of one GPU times the GPUs.
	Rate, Efficiency float64
	Limit            Limit

	// Latency is a frame's mean time to its result on its own machine: at the rate that was asked
	// for, or else with nothing ahead of it.
	Latency time.Duration
}

// GPUs counts those of all machines.
func (p Prediction) GPUs() int { return p.Nodes * p.GPUsPerNode }

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func (m Model) check(nodes, gpusPerNode int) error {
	switch {
	case m.From == File && m.Workload.Read == 0:
		return fmt.Errorf("%s has no pread line, which a plan for files needs", m.Workload.Name)
	case nodes < 1 || nodes > MaxNodes || gpusPerNode < 1 || gpusPerNode > MaxGPUsPerNode:
		return fmt.Errorf("a plan has from 1 to %d nodes of 1 to %d GPUs", MaxNodes, MaxGPUsPerNode)
	case m.Workload.Join > 0 && (m.Cores < 1 || m.Cores > MaxCores):
		return fmt.Errorf("a node has from 1 to %d cores", MaxCores)
	case min(m.BatchCost, m.PipelineCost, m.ResultCost) < 0 || max(m.BatchCost, m.PipelineCost, m.ResultCost) > time.Second:
		return errors.New("a cost must be from 0 to 1s")
	}
	return nil
}

// Predict says what so many machines would do.
func (m Model) Predict(nodes, gpusPerNode int) (Prediction, error) {
	if err := m.check(nodes, gpusPerNode); err != nil {
		return Prediction{}, err
	}
	p := m.bound(nodes, gpusPerNode)
	if m.coordinated(nodes) {
		var err error
		if p.Rate, err = m.coordinate(p); err != nil {
			return p, err
		}
	}
	p.Efficiency = p.Rate / m.bound(1, 1).Rate / float64(p.GPUs())
	const leisurely = 1e-3
	p.Latency = m.latency(p, leisurely*p.Rate)
	return p, nil
}

func (m Model) coordinated(nodes int) bool { return nodes > 1 && m.From == File && m.ResultCost > 0 }

// bound returns the rate if spreading the work lost nothing.
func (m Model) bound(nodes, gpusPerNode int) Prediction {
	n := m.node(gpusPerNode)
	rate, _ := n.run(0)
	limit, capacity := n.narrowest()
	if rate < 0.98*capacity {
		limit = Window
	}
	p := Prediction{Nodes: nodes, GPUsPerNode: gpusPerNode, Rate: min(rate, capacity) * float64(nodes), Limit: limit}
	if most := m.StorageBandwidth / float64(m.Workload.Bytes); m.From == File && most > 0 && most < p.Rate {
		p.Rate, p.Limit = most, Storage
	}
	if most := 1 / m.ResultCost.Seconds(); m.coordinated(nodes) && most < p.Rate {
		p.Rate, p.Limit = most, Coordinator
	}
	return p
}

// coordinate has the production coordinator spread a job over simulated nodes, from its first
// greeting to its last result, and returns the rate.
func (m Model) coordinate(p Prediction) (float64, error) {
	const (
		seconds, items     = 20, 100_000
		delay, resultBytes = 500 * time.Microsecond, 300
	)
	// An item stands for a fixed share of the job, so any rate takes the simulation the same time.
	frames := p.Rate * seconds / items
	scenario := cluster.Scenario{
		Items: items, ResultBytes: int(min(resultBytes*frames, 1<<20)), Delay: delay,
		Consume: time.Duration(frames * float64(m.ResultCost)),
	}
	rate := p.Rate / float64(p.Nodes)
	if p.Limit == Coordinator {
		rate = m.bound(1, p.GPUsPerNode).Rate
	}
	for range p.Nodes {
		scenario.Nodes = append(scenario.Nodes, cluster.Node{Rate: rate / frames, Jitter: 0.1, Depth: 4})
	}
	outcome := cluster.Run(scenario)
	return min(frames*items/outcome.Took.Seconds(), p.Rate), errors.Join(outcome.Err, outcome.JobErr)
}

func (m Model) latency(p Prediction, rate float64) time.Duration {
	_, latency := m.node(p.GPUsPerNode).run(1e6 * float64(p.Nodes) / rate)
	return time.Duration(latency * float64(time.Microsecond))
}

// ErrOutOfReach is wrapped by the error for a rate that no machines would keep up with.
var ErrOutOfReach = errors.New("out of reach")

// Size returns the fewest machines that keep up with so many frames a second, with the fewest GPUs in each.
func (m Model) Size(rate float64, mostGPUsPerNode int) (best Prediction, err error) {
	if err := m.check(1, mostGPUsPerNode); err != nil {
		return best, err
	}
	var fastest Prediction
	for gpus := 1; gpus <= mostGPUsPerNode; gpus++ {
		nodes := int(min(max(math.Ceil(rate/m.bound(1, gpus).Rate), 1), MaxNodes))
		// Spreading loses a little, which one more node in twenty makes up for if anything does.
		for last := min(nodes+nodes/20+1, MaxNodes); nodes <= last && (best.Nodes == 0 || nodes < best.Nodes); nodes++ {
			p := m.bound(nodes, gpus)
			if p.Rate >= rate {
				if p, err = m.Predict(nodes, gpus); err != nil {
					return p, err
				}
			}
			if p.Rate >= rate {
				best = p
			} else if p.Rate > fastest.Rate {
				fastest = p
			}
		}
	}
	if best.Nodes == 0 {
		return best, fmt.Errorf("%g frames/s is %w: at most %.0f, limited by %s", rate, ErrOutOfReach, fastest.Rate, fastest.Limit)
	}
	best.Latency = m.latency(best, rate)
	return best, nil
}
