// Package alarms judges the events that footage raises: which actions they
// find, how late, and how many of them are false.
//
// An alarm is the start of an event. Times are media time.
package alarms

import (
	"maps"
	"time"

	"github.com/streamrec/streamrec/internal/events"
	"github.com/streamrec/streamrec/stream"
)

// Alarm is the start of an event, and when it was raised.
type Alarm struct {
	Label string
	At    time.Duration
}

// AsSet stands, among the thresholds of a Sweep, for those that the rules have.
const AsSet float32 = 0

// Sweep finds the alarms of one video at several thresholds, in one pass over its windows.
type Sweep struct {
	// Alarms holds those of each threshold, in order of time.
	Alarms map[float32][]Alarm
	// Watched is the length of the video without its gaps, and Last is where it ends.
	Watched, Last time.Duration

	detectors map[float32]*events.Detector
}

// NewSweep returns a Sweep that gives every label each of the thresholds in turn.
func NewSweep(o events.Options, thresholds []float32) *Sweep {
	s := &Sweep{Alarms: map[float32][]Alarm{}, detectors: map[float32]*events.Detector{}}
	for _, threshold := range thresholds {
		own := o
		own.Rules = maps.Clone(o.Rules)
		for label, rule := range own.Rules {
			if threshold != AsSet {
				rule.Threshold = threshold
			}
			own.Rules[label] = rule
		}
		s.detectors[threshold] = events.NewDetector(own)
	}
	return s
}

// Observe takes the next window.
func (s *Sweep) Observe(scores *stream.Scores) {
	if scores.Break != stream.Gap {
		s.Watched += scores.Offset - s.Last
	}
	s.Last = scores.Offset
	for threshold, d := range s.detectors {
		d.Observe(scores, s.note(threshold))
	}
}

// Finish says that the video is over.
func (s *Sweep) Finish() {
	for threshold, d := range s.detectors {
		d.End(stream.ReasonStreamEnded, s.note(threshold))
	}
	s.detectors = nil
}

func (s *Sweep) note(threshold float32) func(*stream.Event) {
	return func(e *stream.Event) {
		if e.Type == stream.EventStart {
			s.Alarms[threshold] = append(s.Alarms[threshold], Alarm{e.Label, s.Last})
		}
	}
}
