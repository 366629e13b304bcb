package graph

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	dto "github.com/prometheus/client_model/go"
)

// metrics are a run's counters and gauges. docs/operating.md lists them.
type metrics struct {
	received, analysed, dropped, reconnects       *prometheus.CounterVec
	delay, scored                                 *prometheus.GaugeVec
	sourceDropped, stageSeconds, events, sinkLost *prometheus.CounterVec
}

func newMetrics() *metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "streamrec", Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "streamrec", Name: name, Help: help}, []string{"camera"})
	}
	return &metrics{
		received:      counter("frames_received_total", "Frames that a source offered or dropped.", "camera"),
		analysed:      counter("frames_analysed_total", "Frames that went through the stages.", "camera"),
		dropped:       counter("frames_dropped_total", "Frames that were not analysed.", "camera", "cause"),
		reconnects:    counter("reconnects_total", "Times that a camera came back.", "camera"),
		delay:         gauge("delay_seconds", "How long the last analysed frame was held up on this machine."),
		scored:        gauge("last_scored_timestamp_seconds", "When a window was last scored."),
		sourceDropped: counter("source_frames_dropped_total", "Dropped frames that belong to no camera.", "source", "cause"),
		stageSeconds:  counter("stage_seconds_total", "Elapsed time in a stage, over all cameras.", "stage"),
		events:        counter("events_total", "Events that started.", "label"),
		sinkLost:      counter("sink_lost_total", "Messages that a sink refused or had no room for.", "sink"),
	}
}

// StageTime is the elapsed time in the named stage so far, over all cameras.
func (r *Running) StageTime(stage string) time.Duration {
	var m dto.Metric
	_ = r.metrics.stageSeconds.WithLabelValues(stage).Write(&m) // a counter cannot fail to
	return time.Duration(m.GetCounter().GetValue() * float64(time.Second))
}

// cameraMeters spare a lane the lookup by label on every frame.
type cameraMeters struct {
	received, analysed, reconnects prometheus.Counter
	dropped                        map[DropCause]prometheus.Counter
	delay, scored                  prometheus.Gauge
}

var dropCauses = []DropCause{DropGarbage, DropOutOfOrder, DropOverload, DropRefused, DropFailed}

func (m *metrics) camera(name string) cameraMeters {
	c := cameraMeters{
		received: m.received.WithLabelValues(name), analysed: m.analysed.WithLabelValues(name),
		reconnects: m.reconnects.WithLabelValues(name), dropped: map[DropCause]prometheus.Counter{},
		delay: m.delay.WithLabelValues(name), scored: m.scored.WithLabelValues(name),
	}
	for _, cause := range dropCauses {
		c.dropped[cause] = m.dropped.WithLabelValues(name, string(cause))
	}
	return c
}

func (c cameraMeters) drop(cause DropCause, frames int) {
	counter, ok := c.dropped[cause]
	if !ok {
		counter = c.dropped[DropGarbage]
	}
	counter.Add(float64(frames))
}

func (m *metrics) forget(camera string) {
	for _, vec := range []*prometheus.MetricVec{m.received.MetricVec, m.analysed.MetricVec, m.reconnects.MetricVec, m.delay.MetricVec, m.scored.MetricVec} {
		vec.DeleteLabelValues(camera)
	}
	for _, cause := range dropCauses {
		m.dropped.DeleteLabelValues(camera, string(cause))
	}
}

func (m *metrics) registry(r *Running) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		m.received, m.analysed, m.dropped, m.reconnects, m.delay, m.scored,
		m.sourceDropped, m.stageSeconds, m.events, m.sinkLost, snapshot{r},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return registry
}

// snapshot collects what is read at the time of a scrape.
type snapshot struct{ *Running }

var (
	cameraState = prometheus.NewDesc("streamrec_camera_state", "1 for a live camera's present state.", []string{"camera", "state"}, nil)
	stageDepth  = prometheus.NewDesc("streamrec_stage_queue_depth", "Values that wait for a stage, over all cameras.", []string{"stage"}, nil)
	sinkDepth   = prometheus.NewDesc("streamrec_sink_queue_depth", "Messages that wait for a sink.", []string{"sink"}, nil)
	outboxDepth = prometheus.NewDesc("streamrec_outbox_waiting", "Messages that NATS has yet to store.", nil, nil)
)

func (snapshot) Describe(out chan<- *prometheus.Desc) {
	out <- cameraState
	out <- stageDepth
	out <- sinkDepth
	out <- outboxDepth
}

func (s snapshot) Collect(out chan<- prometheus.Metric) {
	if s.outbox != nil {
		out <- prometheus.MustNewConstMetric(outboxDepth, prometheus.GaugeValue, float64(s.outbox.Waiting()))
	}
	depths := map[string]int{}
	for _, stage := range s.current().stages {
		depths[stage.name] = 0
	}
	for _, l := range s.openLanes(func(*Lane) bool { return true }) {
		if l.live {
			out <- prometheus.MustNewConstMetric(cameraState, prometheus.GaugeValue, 1, l.camera, string(l.currentState()))
		}
		if c := l.newest.Load(); c != nil {
			c.addDepths(depths)
		}
	}
	for stage, depth := range depths {
		out <- prometheus.MustNewConstMetric(stageDepth, prometheus.GaugeValue, float64(depth), stage)
	}
	for _, o := range s.wiring.Load().outlets {
		out <- prometheus.MustNewConstMetric(sinkDepth, prometheus.GaugeValue, float64(o.depth()), o.name)
	}
}
