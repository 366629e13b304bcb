package dataset

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
)

// DefaultFolds is the number of folds for data that brings none.
const DefaultFolds = 5

// AssignFolds readies the set for cross-validation. Published splits, and folds from
// the manifest, are kept. Otherwise the clips are dealt into at most n folds, with groups
// kept whole and each label spread as evenly as its groups allow. It is an
// error if a label lies wholly in one fold, for that fold's model could not learn it.
func (s *Set) AssignFolds(n int, seed uint64) error {
	if len(s.Splits) > 0 {
		return nil
	}
	if len(s.Folds) == 0 {
		if n < 2 {
			return fmt.Errorf("cross-validation needs at least 2 folds, not %d", n)
		}
		s.deal(min(n, maxFolds+1), seed)
	}
	if len(s.Folds) > maxFolds {
		return fmt.Errorf("%s: over the limit of %d folds", s.Source, maxFolds)
	}
	if len(s.Folds) < 2 {
		return fmt.Errorf("%s: all clips are in one fold or group; cross-validation needs at least two", s.Source)
	}
	first, spread := map[string]Clip{}, map[string]bool{}
	for _, c := range s.Clips {
		if f, seen := first[c.Label]; !seen {
			first[c.Label] = c
		} else if f.Fold != c.Fold {
			spread[c.Label] = true
		}
	}
	var faults []error
	for _, label := range s.Labels {
		if !spread[label] {
			faults = append(faults, fmt.Errorf("%s: all clips labelled %q are in one fold or group, so none is left to learn from when they are tested",
				s.Place(first[label]), label))
		}
	}
	if len(faults) == 0 {
		s.splitByFold()
	}
	return join(faults)
}

func (s *Set) splitByFold() {
	for fold, name := range s.Folds {
		split := Split{Name: name}
		for i, c := range s.Clips {
			if c.Fold == fold {
				split.Test = append(split.Test, i)
			} else {
				split.Train = append(split.Train, i)
			}
		}
		s.Splits = append(s.Splits, split)
	}
}

func (s *Set) deal(n int, seed uint64) {
	groups := s.groups()
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	// Large groups go first, so that small ones can even out what they leave.
	slices.SortStableFunc(groups, func(a, b []*Clip) int { return len(b) - len(a) })

	n = min(n, len(groups))
	total, held, size := map[string]int{}, map[string][]int{}, make([]int, n)
	for _, c := range s.Clips {
		total[c.Label]++
	}
	for label := range total {
		held[label] = make([]int, n)
	}
	for _, group := range groups {
		// crowding is the growth of the squared shares of labels in a fold. Shares make rare labels count most.
		crowding := make([]float64, n)
		best := 0
		for fold := range n {
			for _, c := range group {
				crowding[fold] += float64(held[c.Label][fold]) / float64(total[c.Label]*total[c.Label])
			}
			if cmp.Or(cmp.Compare(crowding[fold], crowding[best]), size[fold]-size[best]) < 0 {
				best = fold
			}
		}
		for _, c := range group {
			c.Fold = best
			held[c.Label][best]++
		}
		size[best] += len(group)
	}
	for fold := range n {
		s.Folds = append(s.Folds, strconv.Itoa(fold+1))
	}
}

// groups lists the clips that must share a fold: those of one group, and ungrouped repeats of the same footage.
func (s *Set) groups() [][]*Clip {
	type key struct {
		group   string
		footage footage
	}
	var groups [][]*Clip
	index := map[key]int{}
	for i, c := range s.Clips {
		k := key{group: c.Group}
		if c.Group == "" {
			k.footage = c.footage()
		}
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], &s.Clips[i])
	}
	return groups
}
