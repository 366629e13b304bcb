package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

func (s *Set) readManifest() []error {
	rows, faults := readTable(s.Source)
	if len(rows) == 0 && len(faults) == 0 {
		return []error{fmt.Errorf("%s: no clips below the header", s.Source)}
	}
	s.Folds = foldNames(rows)
	folds := map[string]int{}
	for i, name := range s.Folds {
		folds[name] = i
	}
	firstOfGroup := map[string]Clip{}
	for _, r := range rows {
		c, err := s.parseClip(r, folds)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", s.Source, r.line, err))
			continue
		}
		if first, seen := firstOfGroup[Key(c.Group)]; seen && c.Group != "" {
			c.Group = first.Group
			if c.Fold != first.Fold {
				faults = append(faults, fmt.Errorf("%s: group %q is in fold %s here but in fold %s on line %d; a group must stay in one fold",
					s.Place(c), c.Group, s.Folds[c.Fold], s.Folds[first.Fold], first.Line))
			}
		} else {
			firstOfGroup[Key(c.Group)] = c
		}
		s.Clips = append(s.Clips, c)
	}
	return faults
}

func (s *Set) parseClip(r row, folds map[string]int) (Clip, error) {
	c := Clip{Path: r.cells["path"], Label: r.cells["label"], Group: r.cells["group"], Line: r.line}
	var hasFold bool
	c.Fold, hasFold = folds[foldName(r.cells["fold"])]
	switch {
	case c.Path == "":
		return c, errors.New("the path is empty")
	case c.Label == "":
		return c, fmt.Errorf("%s: the label is empty", c.Path)
	case !hasFold && len(folds) > 0:
		return c, fmt.Errorf("%s: the fold is empty, while other clips have one", c.Path)
	}
	c.File = locate(filepath.Dir(s.Source), c.Path)
	var err error
	if c.Start, err = parseTime(r.cells["start"]); err != nil {
		return c, fmt.Errorf("start %w", err)
	}
	if c.End, err = parseTime(r.cells["end"]); err != nil {
		return c, fmt.Errorf("end %w", err)
	}
	if r.cells["end"] != "" && c.End <= c.Start {
		return c, fmt.Errorf("end %v is not after start %v", c.End, c.Start)
	}
	return c, nil
}

// locate prefers the path as written. Failing that, it allows for the
// backslashes of Windows and for the two ways in which systems encode accents.
func locate(dir, path string) string {
	resolve := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(dir, path)
	}
	slashed := strings.ReplaceAll(path, `\`, "/")
	for _, spelling := range []string{path, norm.NFC.String(slashed), norm.NFD.String(slashed)} {
		if _, err := os.Stat(resolve(spelling)); err == nil {
			return resolve(spelling)
		}
	}
	return resolve(slashed)
}

// foldName makes one fold of 1, 01 and 1.0.
func foldName(cell string) string {
	if n, err := strconv.ParseFloat(cell, 64); err == nil {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return Key(cell)
}

func foldNames(rows []row) []string {
	var names []string
	for _, r := range rows {
		if name := foldName(r.cells["fold"]); name != "" {
			names = append(names, name)
		}
	}
	// Shorter first puts 2 before 10.
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return slices.Compact(names)
}

var (
	clockTime = regexp.MustCompile(`^(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d*)?|\.\d+) ?s?$`)
	thousands = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
)

// parseTime reads seconds, M:SS or H:MM:SS, with a decimal point or comma. An empty cell is zero.
func parseTime(cell string) (time.Duration, error) {
	if cell == "" {
		return 0, nil
	}
	if thousands.MatchString(cell) {
		return 0, fmt.Errorf("%q could mean %s or %s seconds; write one of those",
			cell, strings.Replace(cell, ",", ".", 1), strings.Replace(cell, ",", "", 1))
	}
	if m := clockTime.FindStringSubmatch(strings.Replace(cell, ",", ".", 1)); m != nil {
		if d, err := time.ParseDuration("0" + m[1] + "h0" + m[2] + "m" + m[3] + "s"); err == nil {
			return d, nil
		}
	}
	return 0, fmt.Errorf("%q is not a time in the video; write seconds (75.5), M:SS (1:15.5) or H:MM:SS", cell)
}
