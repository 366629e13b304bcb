package alarms

import (
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/events"
	"github.com/streamrec/streamrec/stream"
)

const s = time.Second

func TestMatchTellsHitsRepeatsAndFalseAlarms(t *testing.T) {
	actions := []Action{{"fight", 10 * s, 30 * s}, {"fight", 12 * s, 14 * s}, {"fall", 40 * s, 41 * s}, {"fall", 60 * s, 61 * s}}
	got := Match([]Alarm{
		{"fight", 8 * s}, {"fight", 13 * s}, {"fall", 15 * s}, {"fight", 20 * s}, {"fight", 32 * s}, {"fall", 39 * s}, {"fall", 65 * s},
	}, actions)
	want := Outcome{
		Delays: []*time.Duration{new(10 * s), new(s), new(0 * s), nil},
		False:  []Alarm{{"fight", 8 * s}, {"fall", 15 * s}, {"fall", 65 * s}}, Repeats: []Alarm{{"fight", 32 * s}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSweepRaisesAlarmsByThresholdAndSkipsGaps(t *testing.T) {
	sweep := NewSweep(events.Options{Rules: map[string]events.Rule{"fight": {Threshold: 0.7}}}, []float32{AsSet, 0.5, 0.95})
	for i, score := range []float32{0.6, 0.6, 0, 0.8, 0.8, 0} {
		window := &stream.Scores{
			Stamp: stream.Stamp{Offset: time.Duration(i+1) * s}, Labels: []string{"fight"},
			Groups: []stream.GroupScores{{Scores: []float32{score}, Boxes: []stream.Box{{0, 0, 1, 1}}}},
		}
		if i == 5 {
			window.Offset, window.Break = time.Hour, stream.Gap
		}
		sweep.Observe(window)
	}
	sweep.Finish()
	want := map[float32][]Alarm{AsSet: {{"fight", 5 * s}}, 0.5: {{"fight", 2 * s}, {"fight", 5 * s}}}
	if !reflect.DeepEqual(sweep.Alarms, want) || sweep.Watched != 5*s {
		t.Errorf("got %v in %v", sweep.Alarms, sweep.Watched)
	}
}

func TestMostExpectedBoundsAPoissonMean(t *testing.T) {
	// At the bound, a count this low has a chance of 5%.
	for count := range 20 {
		mean, chance := MostExpected(count), 0.0
		for k := range count + 1 {
			chance += math.Exp(-mean) * math.Pow(mean, float64(k)) / math.Gamma(float64(k+1))
		}
		if math.Abs(chance-0.05) > 1e-6 {
			t.Errorf("a mean of %g gives up to %d with chance %g", mean, count, chance)
		}
	}
}

func TestChoose(t *testing.T) {
	const present = 0.7
	for name, c := range map[string]struct {
		peaks     []float32
		allowed   float64
		threshold float32
		verdict   Verdict
	}{
		"a quiet site gets more sensitive":        {nil, 3, 0.5, Met},
		"a quiet minute lowers nothing":           {nil, 0.01, AsSet, TooLittle},
		"the bound decides, and not the count":    {[]float32{0.8, 0.85, 0.9}, 5, 0.86, Met},
		"a noisy minute raises the threshold":     {[]float32{0.8, 0.9}, 0.01, 0.91, TooLittle},
		"an alarm that is sure cannot be removed": {[]float32{1}, 0.01, AsSet, OutOfReach},
	} {
		count := func(threshold float32) (n int) {
			if threshold == AsSet {
				threshold = present
			}
			for _, peak := range c.peaks {
				if peak >= threshold {
					n++
				}
			}
			// So low, all the alarms run into one.
			if threshold < 0.6 {
				return min(n, 1)
			}
			return n
		}
		if threshold, verdict := Choose(count, present, c.allowed); threshold != c.threshold || verdict != c.verdict {
			t.Errorf("%s: got %v, %s", name, threshold, verdict)
		}
	}
}
