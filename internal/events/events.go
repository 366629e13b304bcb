// Package events turns one camera's window scores into events, so that one
// action is one event.
//
// An action starts with its second window at or above the label's threshold,
// lasts while its score stays above a lower mark, and ends once it has been
// out of sight for a while. Actions are followed by place as well as by group,
// because groups split, merge and change their ids while people move.
package events

import (
	"maps"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/streamrec/streamrec/stream"
)

const (
	// holdShare is the share of the threshold at which a score still keeps an action going.
	holdShare = 0.6
	// confirmWindows is how many windows must reach the threshold.
	confirmWindows = 2
)

// Rule says when a label raises an event.
type Rule struct {
	Threshold float32
	// MinDuration is the least time from the action's first window to its start.
	MinDuration time.Duration
	// Cooldown is the least time from the label's last start or end to its next start.
	Cooldown time.Duration
	// Require lists zones, in one of which the action must be. Empty means anywhere.
	Require []string
}

// Options configure a Detector.
type Options struct {
	// Rules has an entry for each label that raises events.
	Rules map[string]Rule
	Zones map[string]stream.Polygon
	// Linger is how long an action may be out of sight before it ends.
	Linger time.Duration
	// UpdateEvery is the time between updates. Entering a zone gives one at once.
	UpdateEvery time.Duration
}

// Cooldowns holds the media time at which each label's cool-down ends.
type Cooldowns map[string]time.Duration

// Detector holds one camera's actions. Every start that it emits gets an end, provided that End is called.
type Detector struct {
	options Options
	// actions holds the started ones and the candidates, oldest first.
	actions    []*action
	quietUntil Cooldowns
	now        time.Duration
}

// action is an event, or a candidate for one while event.ID is empty.
type action struct {
	// event is the next message, but for its type and offset.
	event stream.Event
	// groups were last seen doing it.
	groups []int
	// windows counts those that reached the threshold.
	windows int
	peak    float32
	// These media times are when it began, first reached the threshold, was last seen, and was last reported.
	onset, first, seen, reported time.Duration
}

func (a *action) started() bool { return a.event.ID != "" }

// NewDetector returns a detector that has seen nothing.
func NewDetector(o Options) *Detector {
	return &Detector{options: o, quietUntil: Cooldowns{}}
}

// Share makes the detector keep its cool-downs in c, where the camera's next detector finds them.
func (d *Detector) Share(c *Cooldowns) {
	if *c == nil {
		*c = d.quietUntil
	}
	d.quietUntil = *c
}

// Observe takes the next window, and emits the messages that it causes.
func (d *Detector) Observe(s *stream.Scores, emit func(*stream.Event)) {
	if s.Break != stream.Continuous {
		d.endAll(stream.ReasonInterrupted, emit)
	}
	d.now = s.Offset
	for i, label := range s.Labels {
		if rule, ok := d.options.Rules[label]; ok {
			d.follow(s, label, sightings(s.Groups, i, holdShare*rule.Threshold), emit)
		}
	}
	d.actions = slices.DeleteFunc(d.actions, func(a *action) bool {
		absent := s.Offset - a.seen
		if absent == 0 || a.windows >= confirmWindows && absent < d.options.Linger {
			return false
		}
		if a.started() {
			moves := slices.ContainsFunc(s.Groups, func(g stream.GroupScores) bool { return overlap(extent(g), a.event.Box) > 0 })
			a.event.Still = new(!moves)
			d.end(a, stream.ReasonFinished, emit)
		}
		return true
	})
}

// End ends every event, because the video has. A clear action whose second
// window will now never come is raised first: a short clip may have only one.
func (d *Detector) End(reason stream.Reason, emit func(*stream.Event)) {
	for _, a := range d.actions {
		rule := d.options.Rules[a.event.Label]
		if !a.started() && a.seen == d.now && a.event.Score >= (1+rule.Threshold)/2 {
			d.startIfAllowed(a, emit)
		}
	}
	d.endAll(reason, emit)
}

// follow gives each of a label's sightings to the actions in its place, or to a new candidate.
func (d *Detector) follow(s *stream.Scores, label string, seen []sighting, emit func(*stream.Event)) {
	owners := make([][]*action, len(seen))
	for _, a := range d.actions {
		if a.event.Label != label {
			continue
		}
		if i := closest(seen, a.event.Box, a.groups); i >= 0 {
			owners[i] = append(owners[i], a)
		}
	}
	// What else is seen in an action's place is that action, whose people have parted, unless it is far from the rest.
	for i, sight := range seen {
		covers := func(a *action) bool { return overlap(a.event.Box, sight.box) > 0 }
		if j := slices.IndexFunc(owners, func(all []*action) bool { return slices.ContainsFunc(all, covers) }); j >= 0 &&
			len(owners[i]) == 0 && overlap(widen(seen[j].box, partedReach), sight.box) > 0 {
			seen[j], seen[i] = seen[j].join(sight), sighting{}
		}
	}
	threshold := d.options.Rules[label].Threshold
	for i, sight := range seen {
		if len(owners[i]) == 0 && sight.score >= threshold {
			// The middle of the first window is the best guess at the onset.
			a := &action{onset: (s.Start + s.Offset) / 2, first: s.Offset}
			a.event = stream.Event{Camera: s.Camera, Label: label, Start: s.Time.Add(a.onset - s.Offset), Onset: a.onset, Model: s.Model}
			d.actions, owners[i] = append(d.actions, a), []*action{a}
		}
		kept := d.dropRivals(owners[i])
		for _, a := range kept {
			// Events whose groups have merged keep their own boxes, to find their own groups after a split.
			if len(kept) == 1 {
				a.event.Box = sight.box
			}
			d.advance(a, sight, emit)
		}
	}
}

// dropRivals settles which of the actions that claim one sighting go on: all
// that have started, or else the oldest candidate.
func (d *Detector) dropRivals(owners []*action) []*action {
	kept := slices.DeleteFunc(slices.Clone(owners), func(a *action) bool { return !a.started() })
	if len(kept) == 0 {
		kept = owners[:min(len(owners), 1)]
	}
	d.actions = slices.DeleteFunc(d.actions, func(a *action) bool { return slices.Contains(owners, a) && !slices.Contains(kept, a) })
	return kept
}

func (d *Detector) advance(a *action, sight sighting, emit func(*stream.Event)) {
	a.seen, a.groups = d.now, sight.groups
	a.event.Score, a.peak = sight.score, max(a.peak, sight.score)
	zones := d.zonesOf(a.event.Box)
	if a.started() {
		zones = slices.Compact(slices.Sorted(slices.Values(append(zones, a.event.Zones...))))
		entered := len(zones) > len(a.event.Zones)
		a.event.Zones = zones
		if entered || d.now-a.reported >= d.options.UpdateEvery {
			d.send(a, stream.EventUpdate, emit)
		}
		return
	}
	a.event.Zones = zones
	if sight.score >= d.options.Rules[a.event.Label].Threshold {
		if a.windows++; a.windows >= confirmWindows {
			d.startIfAllowed(a, emit)
		}
	}
}

// zonesOf tests a box's middle and its foot, because people draw zones around bodies or on the floor.
func (d *Detector) zonesOf(b stream.Box) []string {
	x := b[0] + b[2]/2
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.options.Zones)), func(name string) bool {
		zone := d.options.Zones[name]
		return !zone.Contains(x, b[1]+b[3]/2) && !zone.Contains(x, b[1]+b[3])
	})
}

func (d *Detector) startIfAllowed(a *action, emit func(*stream.Event)) {
	label := a.event.Label
	rule := d.options.Rules[label]
	inZone := len(rule.Require) == 0 || slices.ContainsFunc(rule.Require, func(z string) bool { return slices.Contains(a.event.Zones, z) })
	if inZone && d.now-a.first >= rule.MinDuration && d.now >= d.quietUntil[label] {
		a.event.ID = ulid.Make().String()
		d.quietUntil[label] = d.now + rule.Cooldown
		d.send(a, stream.EventStart, emit)
	}
}

func (d *Detector) endAll(reason stream.Reason, emit func(*stream.Event)) {
	for _, a := range d.actions {
		if a.started() {
			d.end(a, reason, emit)
		}
	}
	d.actions = nil
}

func (d *Detector) end(a *action, reason stream.Reason, emit func(*stream.Event)) {
	// Lengths are in media time, which holds when this machine's clock is set or frames come faster than life.
	end := a.event.Start.Add(a.seen - a.onset)
	a.event.End, a.event.Reason, a.event.Score = &end, reason, a.peak
	d.quietUntil[a.event.Label] = d.now + d.options.Rules[a.event.Label].Cooldown
	d.send(a, stream.EventEnd, emit)
}

func (d *Detector) send(a *action, kind stream.EventType, emit func(*stream.Event)) {
	message := a.event
	message.Type, message.Offset = kind, float64(d.now.Round(time.Millisecond).Milliseconds())/1000
	a.event.Seq++
	a.reported = d.now
	emit(&message)
}
