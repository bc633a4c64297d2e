package frames

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// metricsOf offers a tally to Prometheus.
func metricsOf(t *tally) prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{t}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

type collector struct{ *tally }

// Describe describes nothing, which lets metrics appear as the run goes on.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	send := func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc("baton_"+name, help, nil, labels), kind, value)
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	for _, status := range []Status{OK, Damaged, Missing, Failed} {
		send(counter, "frames_total", "Frames, by status.", float64(c.statuses[status]), prometheus.Labels{"status": string(status)})
	}
	send(counter, "hits_total", "Frames that were hits.", float64(c.hits), nil)
	send(counter, "spots_total", "Spots in all frames.", float64(c.spots), nil)
	send(counter, "overloaded_frames_total", "Frames with a saturated pixel.", float64(c.saturated.frames), nil)
	send(counter, "decode_seconds_total", "Time that devices spent decoding.", c.decoding.Seconds(), nil)
	if stats := c.latest.Stats; stats != nil {
		send(gauge, "last_counts", "Sum of the valid pixels of the last frame.", float64(stats.Sum), nil)
		send(gauge, "last_spots", "Spots in the last frame.", float64(c.latestSpots), nil)
		send(gauge, "last_peak_ratio", "Greatest valid pixel of the last frame, over the saturation limit.", float64(stats.Max)/float64(c.latest.Origin.Limit), nil)
	}
	if c.skipped != nil {
		s := c.skipped()
		for reason, count := range map[string]int64{"stray": s.Strays, "malformed": s.Malformed, "oversized": s.Oversized} {
			send(counter, "skipped_messages_total", "Messages of the stream that gave no frame.", float64(count), prometheus.Labels{"reason": reason})
		}
	}
	if l := &c.latencies; l.count > 0 {
		metrics <- prometheus.MustNewConstSummary(prometheus.NewDesc("baton_latency_seconds", "From a frame's arrival to its result.", nil, nil),
			uint64(l.count), l.sum.Seconds(), map[float64]float64{0.5: l.quantile(0.5).Seconds(), 0.99: l.quantile(0.99).Seconds()})
	}
}
