package web

import (
	"encoding/csv"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/teach"
	"github.com/streamrec/streamrec/stream"
)

const timelineBins = 48

type timeline struct {
	From   time.Time         `json:"from"`
	To     time.Time         `json:"to"`
	Counts [timelineBins]int `json:"counts"`
}

func (p *page) getEvents(_ http.ResponseWriter, r *http.Request) (any, error) {
	filter, events, records, err := p.findEvents(r)
	if err != nil {
		return nil, err
	}
	answer, err := list(p.archive, r, events, func(e *stream.Event) row {
		return row{ID: e.ID, Event: e, Marked: records.Examples[e.ID].Label}
	})
	return struct {
		listing
		Timeline timeline `json:"timeline"`
	}{answer, count(events, filter)}, err
}

func (p *page) findEvents(r *http.Request) (f archive.Filter, events []*stream.Event, records *archive.Records, err error) {
	if f, err = filterOf(r); err == nil {
		events, err = p.archive.Events(r.Context(), f)
	}
	if err == nil {
		records, err = p.archive.Records(r.Context())
	}
	return f, events, records, err
}

// count spreads events, which have the newest first, over the filter's time or else their own.
func count(events []*stream.Event, f archive.Filter) timeline {
	t := timeline{From: f.From, To: f.To}
	if t.To.IsZero() {
		t.To = time.Now()
	}
	if t.From.IsZero() {
		t.From = t.To.Add(-time.Hour)
		if n := len(events); n > 0 && events[n-1].Start.Before(t.From) {
			t.From = events[n-1].Start
		}
	}
	span := max(t.To.Sub(t.From).Seconds(), 1e-9)
	for _, e := range events {
		t.Counts[int(min(e.Start.Sub(t.From).Seconds()/span*timelineBins, timelineBins-1))]++
	}
	t.From, t.To = t.From.UTC(), t.To.UTC()
	return t
}

func (p *page) getEventsCSV(w http.ResponseWriter, r *http.Request) (any, error) {
	_, events, records, err := p.findEvents(r)
	if err != nil {
		return nil, err
	}
	text := func(cell string) string {
		if teach.IsFormula(cell) {
			return "'" + cell
		}
		return cell
	}
	download(w, "events.csv", "text/csv; charset=utf-8")
	// Without the byte-order mark, Excel misreads all but ASCII. Writes fail only if the client has gone.
	_, _ = w.Write([]byte("\uFEFF"))
	table := csv.NewWriter(w)
	defer table.Flush()
	_ = table.Write([]string{"id", "camera", "label", "score", "start", "end", "zones", "model", "marked", "test"})
	for _, e := range events {
		var end string
		if e.End != nil {
			end = e.End.UTC().Format(time.RFC3339Nano)
		}
		_ = table.Write([]string{
			text(e.ID), text(e.Camera), text(e.Label), strconv.FormatFloat(float64(e.Score), 'f', 3, 32),
			e.Start.UTC().Format(time.RFC3339Nano), end, text(strings.Join(e.Zones, "|")), text(e.Model),
			text(records.Examples[e.ID].Label), strconv.FormatBool(e.Test),
		})
	}
	return nil, nil
}
