package main

import (
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// metrics is what /metrics said at one time.
type metrics struct {
	analysed, dropped, reconnects, goroutines, allocations float64
	lastScored                                             map[string]time.Time
}

func (s *site) scrape() (metrics, error) {
	m := metrics{lastScored: map[string]time.Time{}}
	client := http.Client{Timeout: time.Minute}
	response, err := client.Get("http://" + s.httpAddr + "/metrics")
	if err != nil {
		return m, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	for name, sum := range map[string]*float64{
		"streamrec_frames_analysed_total": &m.analysed, "streamrec_frames_dropped_total": &m.dropped,
		"streamrec_reconnects_total": &m.reconnects, "go_goroutines": &m.goroutines, "go_memstats_mallocs_total": &m.allocations,
	} {
		for _, series := range families[name].GetMetric() {
			*sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
	for _, series := range families["streamrec_last_scored_timestamp_seconds"].GetMetric() {
		m.lastScored[series.GetLabel()[0].GetValue()] = time.UnixMilli(int64(1000 * series.GetGauge().GetValue()))
	}
	return m, err
}

// unscored counts the cameras that have not been scored since a time.
func (s *site) unscored(m metrics, since time.Time) (count int) {
	for name := range s.cameras {
		if !m.lastScored[name].After(since) {
			count++
		}
	}
	return count
}

// await scrapes every second until done is true or patience runs out.
func (s *site) await(patience time.Duration, done func(metrics) bool) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if err := sleep(s.ctx, time.Second); err != nil {
			return err
		}
		if m, err := s.scrape(); err != nil || done(m) {
			return err
		}
	}
	return nil
}
