package dataset

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/streamrec/streamrec/stream"
)

// Key is equal for names that differ only in case, spacing, letter width or the encoding of accents.
func Key(name string) string {
	return cases.Fold().String(tidy(width.Fold.String(name)))
}

// tidy composes accents because macOS decomposes them in folder names.
func tidy(name string) string {
	return norm.NFC.String(strings.Join(strings.Fields(name), " "))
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
