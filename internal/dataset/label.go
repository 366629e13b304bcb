package dataset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/streamrec/streamrec/stream"
)

// Key is equal for names that differ only in case, spacing, quotes around them, letter width or the encoding of accents.
func Key(name string) string {
	return cases.Fold().String(tidy(width.Fold.String(name)))
}

// tidy composes accents because macOS decomposes them in folder names.
func tidy(name string) string {
	return norm.NFC.String(strings.Join(strings.Fields(unquote(trim(name))), " "))
}

// trim also removes the invisible marks that come with text from web pages and from Windows's dialogues.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\u200b' || r == '\u2060' || unicode.Is(unicode.Bidi_Control, r)
	})
}

var quoted = regexp.MustCompile(`^["'“”„‘’]([^"“”„]+)["'“”‘’]$`)

// unquote removes the quotes that CSV does not know, or that a spreadsheet has kept as part of a cell.
func unquote(text string) string {
	if m := quoted.FindStringSubmatch(text); m != nil && trim(m[1]) != "" {
		return trim(m[1])
	}
	return text
}

// dropBadLabels leaves out the clips whose labels no model or event could carry.
func (s *Set) dropBadLabels() (faults []error) {
	s.Clips = slices.DeleteFunc(s.Clips, func(c Clip) bool {
		label := tidy(c.Label)
		bad := len(label) > maxLabel || !utf8.ValidString(label) || strings.ContainsFunc(label, unicode.IsControl)
		if bad {
			faults = append(faults, fmt.Errorf("%s: the label %.40q must be at most %d bytes of UTF-8, without control characters", s.Place(c), label, maxLabel))
		}
		return bad
	})
	return faults
}

// Respell gives each label the spelling that it has in known, such as a
// model's labels. It returns the labels that known lacks.
func (s *Set) Respell(known []string) (unknown []string) {
	spelling := map[string]string{}
	for _, label := range known {
		spelling[Key(label)] = label
	}
	for _, label := range s.Labels {
		if _, ok := spelling[Key(label)]; !ok {
			unknown = append(unknown, label)
			spelling[Key(label)] = label
		}
	}
	s.spell(spelling)
	return unknown
}

// unifyLabels keeps a label as it is written when all its clips agree, and otherwise takes lower case.
func (s *Set) unifyLabels() {
	spelling := map[string]string{stream.Background: stream.Background}
	for _, c := range s.Clips {
		key, label := Key(c.Label), tidy(c.Label)
		if first, seen := spelling[key]; !seen {
			spelling[key] = label
		} else if first != label {
			spelling[key] = strings.ToLower(first)
		}
	}
	s.spell(spelling)
}

func (s *Set) spell(spelling map[string]string) {
	used := map[string]bool{}
	for i, c := range s.Clips {
		s.Clips[i].Label = spelling[Key(c.Label)]
		for j, label := range c.Also {
			c.Also[j] = spelling[Key(label)]
		}
		for _, label := range s.Clips[i].Labels() {
			used[label] = true
		}
	}
	s.Labels = slices.Sorted(maps.Keys(used))
}
