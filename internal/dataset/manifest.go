package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

func (s *Set) readManifest() []error {
	rows, faults := readTable(s.Source)
	if len(rows) == 0 && len(faults) == 0 {
		return []error{fmt.Errorf("%s: no clips below the header", s.Source)}
	}
	s.Folds, s.Clips = foldNames(rows), make([]Clip, 0, len(rows))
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

func (s *Set) parseClip(r row, folds map[string]int) (c Clip, err error) {
	c = Clip{Path: r.path, Label: r.label, Group: r.group, Line: r.line}
	var hasFold bool
	c.Fold, hasFold = folds[foldName(r.fold)]
	switch {
	case c.Path == "":
		return c, errors.New("the path is empty")
	case c.Label == "":
		return c, fmt.Errorf("%.300s: the label is empty", c.Path)
	case !hasFold && len(folds) > 0:
		return c, fmt.Errorf("%.300s: the fold is empty, while other clips have one", c.Path)
	}
	c.File = locate(filepath.Dir(s.Source), c.Path)
	c.Start, c.End, err = parseStretch(r.start, r.end)
	return c, err
}

// locate prefers the path as written. Failing that, it allows for quotes
// around it, the backslashes of Windows, and the two ways in which systems encode accents.
func locate(dir, path string) string {
	resolve := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(dir, path)
	}
	slashed := strings.ReplaceAll(unquote(path), `\`, "/")
	for _, spelling := range slices.Compact([]string{path, slashed, norm.NFC.String(slashed), norm.NFD.String(slashed)}) {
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
		if name := foldName(r.fold); name != "" {
			names = append(names, name)
		}
	}
	// Shorter first puts 2 before 10.
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return slices.Compact(names)
}
