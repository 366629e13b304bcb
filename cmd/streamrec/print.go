package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/streamrec/streamrec/stream"
)

// printer writes events, windows and statuses, one to a line.
type printer struct {
	w    io.Writer
	json bool
	// clock starts readable lines with the time of day, in place of the offset into the video.
	clock bool
	// at is that time. Zero is now.
	at time.Time
}

func (p *printer) event(e *stream.Event) error {
	text := fmt.Sprintf("%-6s %s  %.2f", e.Type, printable(e.Label), e.Score)
	if len(e.Zones) > 0 {
		text += "  in " + printable(strings.Join(e.Zones, ", "))
	}
	if e.End != nil {
		text += fmt.Sprintf("  after %.1fs, %s", e.End.Sub(e.Start).Seconds(), e.Reason)
	}
	if e.Still != nil && *e.Still {
		text += ", then still"
	}
	if e.Test {
		text += "  (test)"
	}
	if e.Late {
		text += "  (late)"
	}
	return p.line(e, e.Camera, e.Offset, text)
}

// windowLine is the JSON form of a window.
type windowLine struct {
	Type   string  `json:"type"`
	Camera string  `json:"camera"`
	Offset float64 `json:"offset"`
	// Label is nil where too little moves.
	Label  *string            `json:"label"`
	Scores map[string]float32 `json:"scores"`
}

func (p *printer) window(s *stream.Scores) error {
	w := windowLine{Type: "window", Camera: s.Camera, Offset: s.Offset.Seconds(), Scores: map[string]float32{}}
	text := "window still"
	if scores := mostAlarming(s); scores != nil {
		w.Label = &s.Labels[slices.Index(scores, slices.Max(scores))]
		text = "window"
		for i, label := range s.Labels {
			w.Scores[label] = scores[i]
			text += fmt.Sprintf(" %s %.2f ", printable(label), scores[i])
		}
	}
	return p.line(w, w.Camera, w.Offset, strings.TrimSpace(text))
}

// mostAlarming returns the scores of the group with the highest one for any label but the background.
func mostAlarming(s *stream.Scores) []float32 {
	var best []float32
	highest := float32(-1)
	for _, group := range s.Groups {
		for i, score := range group.Scores {
			if s.Labels[i] != stream.Background && score > highest {
				best, highest = group.Scores, score
			}
		}
	}
	return best
}

func (p *printer) status(s *stream.Status) error {
	return p.line(s, s.Camera, 0, strings.TrimSpace(fmt.Sprintf("%s  %s", s.State, printable(s.Cause))))
}

func (p *printer) line(value any, camera string, offset float64, text string) error {
	if p.json {
		return json.NewEncoder(p.w).Encode(value)
	}
	when := fmt.Sprintf("%7.1fs", offset)
	if p.clock {
		when = cmp.Or(p.at, time.Now()).Local().Format(time.DateTime)
	}
	_, err := fmt.Fprintf(p.w, "%s  %s  %s\n", when, printable(camera), text)
	return err
}

// printReport writes a report for people, or as one JSON object.
func printReport(w io.Writer, report interface{ Print(io.Writer) error }, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(report)
	}
	return report.Print(w)
}

// printable quotes text that could break the line or steer the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
