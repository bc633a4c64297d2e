package report

import (
	"fmt"
	"math"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/modules/detector"
)

// A Rank is what makes a frame the best: its spots if they were looked for, else its counts.
type Rank struct {
	Searched bool
	Score    float64
}

// RankOf takes nil for a frame that was not searched.
func RankOf(found *detector.SpotList, counts float64) Rank {
	if found != nil {
		return Rank{true, float64(len(found.Spots))}
	}
	return Rank{Score: counts}
}

// Beats puts a frame that was searched above any that was not.
func (r Rank) Beats(other Rank) bool {
	if r.Searched != other.Searched {
		return r.Searched
	}
	return r.Score > other.Score
}

// A merit is a frame's rank, with what its caption says.
type merit struct {
	Rank
	number     int
	resolution float64
}

func meritOf(frame *Frame) merit {
	m := merit{Rank: RankOf(frame.Spots, frame.Counts), number: frame.Number}
	if m.Searched {
		m.resolution = frame.Spots.Resolution
	}
	return m
}

func (m merit) String() string {
	if m.Searched {
		return spell.Count(int(m.Score), "spot")
	}
	return brief(m.Score) + " counts"
}

func (m merit) caption() string {
	if m.resolution > 0 {
		return fmt.Sprintf("%v, to %.2f Å", m, m.resolution)
	}
	return m.String()
}

// A search follows the spots of a series.
type search struct {
	spots, hits timeline // a hit counts 100
	resolution  spread
}

func (s *search) add(frame *Frame, found *detector.SpotList) {
	spots, hit := math.NaN(), math.NaN()
	if found != nil {
		if spots, hit = float64(len(found.Spots)), 0; found.Hit {
			hit = 100
		}
		if found.Resolution > 0 {
			s.resolution.merge(single(found.Resolution))
		}
	}
	s.spots.add(frame, spots)
	s.hits.add(frame, hit)
}

func (s search) clone() search { return search{s.spots.clone(), s.hits.clone(), s.resolution} }

func (s *search) figures(unit string) (figures []figure) {
	if hits := s.hits.all; hits.count > 0 {
		figures = append(figures,
			figure{Name: "Hit rate", Value: fmt.Sprintf("%.1f%%", hits.mean()), Note: spell.Number(int(hits.sum/100)) + " of " + spell.Number(hits.count)},
			meanFigure("Spots", unit, s.spots.all))
	}
	if s.resolution.count > 0 {
		figures = append(figures, figure{Name: "Resolution", Value: fmt.Sprintf("%.2f Å", s.resolution.least), Note: "finest of any hit"})
	}
	return figures
}

func (s *search) charts() []chart {
	if s.hits.all.count == 0 {
		return nil
	}
	return []chart{
		s.spots.chart("spots", "Spots", style{wholeY: true, fromZero: true}),
		s.hits.rateChart("hits", "Hit rate (%)"),
	}
}

// chartedAlready names the results that have a chart of their own at the top of the page.
var chartedAlready = []string{"sum", "spots", "hit", "indexed"}
