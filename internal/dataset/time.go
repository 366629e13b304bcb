package dataset

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

var (
	clockTime  = regexp.MustCompile(`^(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d*)?|\.\d+) ?s?$`)
	pastSixty  = regexp.MustCompile(`:0*([6-9]\d|[1-9]\d\d)`)
	scientific = regexp.MustCompile(`^\d+(\.\d*)?[eE][-+]?\d+$`)
	thousands  = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
)

// parseStretch reads the cells start and end, of which either may be empty.
func parseStretch(startCell, endCell string) (start, end time.Duration, err error) {
	if start, err = parseTime(startCell); err != nil {
		return 0, 0, fmt.Errorf("start %w", err)
	}
	switch end, err = parseTime(endCell); {
	case err != nil:
		err = fmt.Errorf("end %w", err)
	case endCell == "":
	case end <= start:
		err = fmt.Errorf("end %v is not after start %v", end, start)
	case end < time.Second && end-start < 10*time.Millisecond:
		err = fmt.Errorf("the clip lasts only %v; a spreadsheet may have saved its times as fractions of a day, so format them as text", end-start)
	}
	return start, end, err
}

// parseTime reads seconds, M:SS or H:MM:SS, with a decimal point or comma. An empty cell is zero.
func parseTime(cell string) (time.Duration, error) {
	if cell == "" {
		return 0, nil
	}
	narrow := width.Fold.String(cell)
	text := strings.Replace(narrow, ",", ".", 1)
	if thousands.MatchString(narrow) {
		return 0, fmt.Errorf("%q could mean %s or %s seconds; write one of those", cell, text, strings.Replace(narrow, ",", "", 1))
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && scientific.MatchString(text) {
		text = strconv.FormatFloat(seconds, 'f', -1, 64)
	}
	if m := clockTime.FindStringSubmatch(text); m != nil && !pastSixty.MatchString(text) {
		if d, err := time.ParseDuration("0" + m[1] + "h0" + m[2] + "m" + m[3] + "s"); err == nil {
			return d, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a time in the video; write seconds (75.5), M:SS (1:15.5) or H:MM:SS", cell)
}
