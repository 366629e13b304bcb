package main

import (
	"slices"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// A start belongs to an action if it arrives between these times from the onset.
// Figures arrive a moment before it, and act for three seconds.
const earliestStart, latestStart = -time.Second, 6 * time.Second

// detections compares what a subscriber received with what the cameras showed.
type detections struct {
	// delays run from when the frame that completed a window was due at its camera, to its event.
	delays []time.Duration
	// reactions run from an action's onset to its start, for the actions that were found.
	reactions []time.Duration
	shown     int
}

func (s *site) detections(from, to time.Time) (d detections) {
	events, _ := s.heard()
	events = slices.DeleteFunc(events, func(e received) bool { return e.at.Before(from) || e.at.After(to) })
	for _, e := range events {
		// No window is behind an end that a rest or a lost camera causes.
		if e.Type != stream.EventEnd || e.Reason == stream.ReasonFinished {
			due := s.cameras[e.Camera].Began().Add(time.Duration(e.Offset * float64(time.Second)))
			d.delays = append(d.delays, e.at.Sub(due))
		}
	}
	var onsets []onset
	for _, c := range s.cameras {
		onsets = append(onsets, c.onsets(from.Add(-earliestStart), to.Add(-latestStart))...)
	}
	d.shown, d.reactions = len(onsets), reactions(onsets, events)
	return d
}

func reactions(onsets []onset, events []received) (found []time.Duration) {
	for _, o := range onsets {
		i := slices.IndexFunc(events, func(e received) bool {
			after := e.at.Sub(o.at)
			return e.Type == stream.EventStart && e.Camera == o.camera && e.Label == o.label && after >= earliestStart && after <= latestStart
		})
		if i >= 0 {
			found = append(found, events[i].at.Sub(o.at))
		}
	}
	return found
}

func (r *report) recall(d detections) {
	r.figure("recall: %d of %d synthetic fights and falls (%.0f%%)", len(d.reactions), d.shown, 100*float64(len(d.reactions))/float64(max(d.shown, 1)))
}

// unended counts the events that have been silent since a time, and had no end.
func unended(events []received, since time.Time) (open, all int) {
	last := map[string]received{}
	for _, e := range events {
		last[e.ID] = e
	}
	for _, e := range last {
		if e.Type != stream.EventEnd && e.at.Before(since) {
			open++
		}
	}
	return open, len(last)
}
