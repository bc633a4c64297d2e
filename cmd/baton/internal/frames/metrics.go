package frames

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pixelbaton/baton/sinks"
)

const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue

// A sender offers one metric.
type sender = func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels)

// metricsOf offers a tally to Prometheus.
func metricsOf(t *tally) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{t}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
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
	for _, status := range []sinks.Status{sinks.OK, sinks.Damaged, sinks.Missing, sinks.Failed} {
		send(counter, "frames_total", "Frames, by status.", float64(c.statuses[status]), prometheus.Labels{"status": string(status)})
	}
	c.search.metrics(send, c.hasStats)
	c.index.metrics(send)
	send(counter, "overloaded_frames_total", "Frames with a saturated pixel.", float64(c.saturated), nil)
	send(counter, "decode_seconds_total", "Time that devices spent decoding.", c.decoding.Seconds(), nil)
	if stats := c.latestStats; c.hasStats {
		_, greatest, sum := stats.Figures()
		send(gauge, "last_counts", "Sum of the valid pixels of the last frame.", sum, nil)
		if limit := c.latest.Limit; limit != 0 {
			send(gauge, "last_peak_ratio", "Greatest valid pixel of the last frame, over the saturation limit.", greatest/float64(limit), nil)
		}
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
