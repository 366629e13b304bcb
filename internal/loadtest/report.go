package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

// report prints figures as they come, and counts the targets that are missed.
type report struct {
	out    io.Writer
	missed int
}

func (r *report) say(format string, args ...any) { fmt.Fprintf(r.out, format+"\n", args...) }

func (r *report) figure(format string, args ...any) { r.say("        "+format, args...) }

func (r *report) target(met bool, format string, args ...any) {
	mark := "met     "
	if !met {
		mark = "MISSED  "
		r.missed++
	}
	r.say(mark+format, args...)
}

func (r *report) verdict() error {
	if r.missed > 0 {
		return fmt.Errorf("targets missed: %d", r.missed)
	}
	return nil
}

// quantile is the least of the values that a share q of them do not exceed, or zero if there is none.
func quantile[T cmp.Ordered](values []T, q float64) (v T) {
	if len(values) == 0 {
		return v
	}
	return slices.Sorted(slices.Values(values))[max(0, int(math.Ceil(q*float64(len(values))))-1)]
}

// spread describes durations by their median, their 99th percentile and the longest.
func spread(values []time.Duration) string {
	at := func(q float64) time.Duration { return quantile(values, q).Round(100 * time.Microsecond) }
	return fmt.Sprintf("median %v, p99 %v, longest %v, of %d", at(0.5), at(0.99), at(1), len(values))
}
