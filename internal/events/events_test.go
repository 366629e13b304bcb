package events

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/streamrec/streamrec/stream"
)

const hop = time.Second / 3

var (
	epoch       = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	left, right = stream.Box{0.1, 0.3, 0.2, 0.4}, stream.Box{0.7, 0.3, 0.2, 0.4}
	both        = union(left, right)
	leftHalf    = stream.Polygon{{0, 0}, {0.5, 0}, {0.5, 1}, {0, 1}}
)

type window []stream.GroupScores

func group(id int, fight float32, box stream.Box) stream.GroupScores {
	return stream.GroupScores{ID: id, Scores: []float32{fight, 1 - fight}, Boxes: []stream.Box{box, box}}
}

// scored is one group on the left with each score in turn.
func scored(scores ...float32) (windows []window) {
	for _, score := range scores {
		windows = append(windows, window{group(1, score, left)})
	}
	return windows
}

func repeat(n int, groups ...stream.GroupScores) []window { return slices.Repeat([]window{groups}, n) }

func options(rule Rule) Options {
	rule.Threshold = 0.7
	return Options{Rules: map[string]Rule{"fight": rule}, Zones: map[string]stream.Polygon{"door": leftHalf}, Linger: 6 * hop, UpdateEvery: 6 * hop}
}

func run(o Options, windows []window, breaks ...int) (messages []*stream.Event) {
	emit := func(e *stream.Event) { messages = append(messages, e) }
	d := NewDetector(o)
	for i, groups := range windows {
		at := time.Duration(i+1) * hop
		s := &stream.Scores{Stamp: stream.Stamp{Camera: "lobby", Offset: at, Time: epoch.Add(at)}, Start: max(at-6*hop, 0), Labels: []string{"fight", "normal"}, Groups: groups}
		if slices.Contains(breaks, i) {
			s.Break = stream.Gap
		}
		d.Observe(s, emit)
	}
	d.End(stream.ReasonStopped, emit)
	return messages
}

// story tells of starts and ends, each with the index of its window.
func story(messages []*stream.Event) string {
	var told []string
	for _, e := range messages {
		at := int(e.Offset*3+0.5) - 1
		switch {
		case e.Type == stream.EventStart:
			told = append(told, fmt.Sprint("start ", at))
		case e.Still != nil:
			told = append(told, fmt.Sprint(e.Reason, " ", at, " still=", *e.Still))
		case e.Type == stream.EventEnd:
			told = append(told, fmt.Sprint(e.Reason, " ", at))
		}
	}
	return strings.Join(told, ", ")
}

func TestStories(t *testing.T) {
	apart := repeat(2, group(1, 0.9, left), group(2, 0.9, right))
	for name, c := range map[string]struct {
		rule    Rule
		windows []window
		breaks  []int
		want    string
	}{
		"normal":                      {windows: scored(0, 0, 0, 0)},
		"under the threshold":         {windows: scored(0.69, 0.69, 0.69, 0.69)},
		"lone windows":                {windows: scored(0.75, 0.1, 0.99, 0.1, 0.75)},
		"a clip of one clear window":  {windows: scored(0.9), want: "start 0, stopped 0"},
		"a clear window, then a gap":  {windows: scored(0.9, 0), breaks: []int{1}},
		"wavering at the threshold":   {windows: scored(0.8, 0.5, 0.8, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.8, 0.8), want: "start 2, stopped 11"},
		"a short pause":               {windows: scored(0.9, 0.9, 0, 0, 0, 0, 0.9, 0.9), want: "start 1, stopped 7"},
		"people stay and move":        {windows: scored(0.9, 0.9, 0, 0, 0, 0, 0, 0), want: "start 1, finished 7 still=false"},
		"only another place moves":    {windows: append(scored(0.9, 0.9), repeat(6, group(2, 0, right))...), want: "start 1, finished 7 still=true"},
		"a gap":                       {windows: scored(0.9, 0.9, 0.9, 0.9), breaks: []int{2}, want: "start 1, interrupted 1, start 3, stopped 3"},
		"the id changes":              {windows: []window{{group(1, 0.9, left)}, {group(2, 0.9, left)}, {group(3, 0.9, left)}}, want: "start 1, stopped 2"},
		"the group runs":              {windows: append(scored(0.9, 0.9), repeat(3, group(1, 0.9, right))...), want: "start 1, stopped 4"},
		"the group splits in place":   {windows: append(scored(0.9, 0.9), repeat(4, group(2, 0.9, stream.Box{0.1, 0.3, 0.09, 0.4}), group(3, 0.9, stream.Box{0.21, 0.3, 0.09, 0.4}))...), want: "start 1, stopped 5"},
		"two places":                  {windows: apart, want: "start 1, start 1, stopped 1, stopped 1"},
		"two places merge and part":   {windows: slices.Concat(apart, repeat(9, group(1, 0.9, both)), apart, apart), want: "start 1, start 1, stopped 14, stopped 14"},
		"one group becomes two":       {windows: append(repeat(2, group(1, 0.9, both)), apart...), want: "start 1, start 3, stopped 3, stopped 3"},
		"too brief":                   {rule: Rule{MinDuration: 3 * hop}, windows: scored(0.9, 0.9, 0.9)},
		"long enough, despite a dip":  {rule: Rule{MinDuration: 3 * hop}, windows: scored(0.9, 0.9, 0, 0.9), want: "start 3, stopped 3"},
		"the cool-down delays":        {rule: Rule{Cooldown: 5 * hop}, windows: slices.Concat(scored(0.9, 0.9), repeat(6), repeat(6, group(1, 0.9, left))), want: "start 1, finished 7 still=true, start 12, stopped 13"},
		"outside the required zone":   {rule: Rule{Require: []string{"door"}}, windows: repeat(4, group(1, 0.9, right))},
		"entering the required zone ": {rule: Rule{Require: []string{"door"}}, windows: append(repeat(4, group(1, 0.9, right)), scored(0.9)...), want: "start 4, stopped 4"},
	} {
		if got := story(run(options(c.rule), c.windows, c.breaks...)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMessagesCarryPlaceScoreAndTimes(t *testing.T) {
	messages := run(options(Rule{}), slices.Concat(repeat(6), repeat(2, group(1, 0.8, right)), scored(0.95, 0.5), repeat(6)))
	if len(messages) != 3 {
		t.Fatalf("got %d messages", len(messages))
	}
	start, update, end := messages[0], messages[1], messages[2]
	if start.Box != right || len(start.Zones) != 0 || start.Score != 0.8 || start.Camera != "lobby" || !start.Start.Equal(epoch.Add(4*hop)) {
		t.Errorf("start: %+v", start)
	}
	if update.Box != left || !slices.Equal(update.Zones, []string{"door"}) {
		t.Errorf("update: %+v", update)
	}
	if end.Score != 0.95 || !end.End.Equal(epoch.Add(10*hop)) {
		t.Errorf("end: %+v", end)
	}
}

func TestEveryStartGetsItsEnd(t *testing.T) {
	anyGroup := rapid.Custom(func(t *rapid.T) stream.GroupScores {
		tenths := func(name string, most int) float32 { return float32(rapid.IntRange(0, most).Draw(t, name)) / 10 }
		return group(rapid.IntRange(1, 5).Draw(t, "id"), 1-tenths("calm", 10), stream.Box{tenths("x", 7), tenths("y", 7), tenths("w", 3), tenths("h", 3)})
	})
	hops := rapid.Map(rapid.IntRange(0, 8), func(n int) time.Duration { return time.Duration(n) * hop })
	rapid.Check(t, func(t *rapid.T) {
		o := options(Rule{MinDuration: hops.Draw(t, "least"), Cooldown: hops.Draw(t, "cool-down")})
		o.Linger = hops.Draw(t, "linger")
		windows := rapid.SliceOfN(rapid.Map(rapid.SliceOfN(anyGroup, 0, 4), func(g []stream.GroupScores) window { return g }), 10, 60).Draw(t, "windows")
		last, offset := map[string]*stream.Event{}, 0.0
		for _, e := range run(o, windows, rapid.SliceOfN(rapid.IntRange(0, 60), 0, 3).Draw(t, "breaks")...) {
			before, isEnd := last[e.ID], e.Type == stream.EventEnd
			switch {
			case before == nil && (e.Type != stream.EventStart || e.Seq != 0 || e.Score < 0.7):
				t.Fatalf("an event begins with %+v", e)
			case before != nil && (e.Type == stream.EventStart || before.Type == stream.EventEnd || e.Seq != before.Seq+1 || !e.Start.Equal(before.Start)):
				t.Fatalf("%+v follows %+v", e, before)
			case e.Offset < offset, isEnd != (e.End != nil), isEnd != (e.Reason != ""), isEnd && e.End.Before(e.Start):
				t.Fatalf("at offset %v, got %+v", offset, e)
			}
			last[e.ID], offset = e, e.Offset
		}
		for _, e := range last {
			if e.Type != stream.EventEnd {
				t.Fatalf("%+v has no end", e)
			}
		}
	})
}

func TestEachPlaceGivesOneEventHoweverItIsGrouped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		places := []stream.Box{left, right}[:rapid.IntRange(1, 2).Draw(t, "places")]
		windows := make([]window, rapid.IntRange(2, 40).Draw(t, "length"))
		for i := range windows {
			for p, place := range places {
				// Every fourth window may be anything, and the others are clear.
				least := float32(0.7)
				if i%4 == 3 {
					least = 0
				}
				pieces := rapid.IntRange(1, 3).Draw(t, "pieces")
				place[2] /= float32(pieces)
				for range pieces {
					id := 100*p + rapid.IntRange(0, 9).Draw(t, "id")
					windows[i] = append(windows[i], group(id, rapid.Float32Range(least, 1).Draw(t, "score"), place))
					place[0] += place[2]
				}
			}
		}
		if got := story(run(options(Rule{}), windows)); strings.Count(got, "start") != len(places) {
			t.Fatalf("%d places gave %s", len(places), got)
		}
	})
}
