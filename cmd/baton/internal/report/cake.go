package report

import (
	"sync"

	"github.com/pixelbaton/baton/modules/detector"
)

// maxSectors is the most rows drawn of a cake.
const maxSectors = 360

// A meanCake adds up cakes, and starts again if they change in kind. One takes a millisecond or more,
// so it is added while the next frame is dealt with.
type meanCake struct {
	busy sync.Mutex
	mean detector.ProfileMean
	of   string // which frames, unless all
}

// add waits for the cake before.
func (m *meanCake) add(profile detector.RadialProfile, frame int) {
	m.busy.Lock()
	go func() {
		defer m.busy.Unlock()
		if !m.mean.Takes(profile) {
			m.mean, m.of = detector.ProfileMean{}, since(frame)
		}
		m.mean.Add(profile)
	}()
}

// plane is nil if the mean is.
func (m *meanCake) plane() *plane {
	if m == nil {
		return nil
	}
	m.busy.Lock()
	mean, of := m.mean.Profile(), m.of
	m.busy.Unlock()
	return cakePlane("cake", meanOf(of), &mean)
}

func cakePlane(name, note string, p *detector.RadialProfile) *plane {
	bins, sectors := p.Len(), p.Sectors()
	size, columns := groupOf(bins, maxColumns)
	height, rows := groupOf(sectors, maxSectors)
	cake := &plane{name: name, title: "Cake", note: note, bins: axisOf(p), rows: make([]row, rows)}
	cake.low, _ = p.SectorRange(0)
	_, cake.high = p.SectorRange(sectors - 1)
	cake.step = (cake.high - cake.low) * float64(height) / float64(sectors)
	for i := range cake.rows {
		cells := make([]pool, columns)
		for sector := i * height; sector < min((i+1)*height, sectors); sector++ {
			for bin, sums := range p.Cake[sector*bins:][:bins] {
				cells[bin/size].add(p.Cell(sector, bin).Intensity, float64(sums.Weight))
			}
		}
		cake.rows[i].cells = cells
	}
	return cake
}
