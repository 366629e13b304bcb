package archive

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Sweep removes unlabelled footage that is older than footage.max_age, or beyond footage.max_size.
func (a *Archive) Sweep(ctx context.Context) error {
	a.sweeping.Lock()
	defer a.sweeping.Unlock()
	b, all, err := a.list(ctx)
	if err != nil {
		return err
	}
	records, err := a.Records(ctx)
	if err != nil {
		return err
	}
	labelled := func(f Footage) bool { _, ok := records.Examples[f.ID()]; return ok }
	all = slices.DeleteFunc(all, labelled)
	var total int64
	for _, f := range all {
		total += int64(f.object.Size)
	}
	defer func() { a.unlabelled.Store(total) }()
	limits := a.site().Footage
	target := int64(limits.MaxSize)
	if total > target {
		target -= target / 20 // so that not every new clip starts another sweep
	}
	for _, f := range all {
		if total <= target && time.Since(f.End) <= limits.MaxAge {
			break
		}
		// A long sweep must not miss a label that is given meanwhile.
		if records, err = a.Records(ctx); err != nil {
			return err
		}
		if !labelled(f) {
			if err := b.remove(ctx, f); err != nil {
				return err
			}
		}
		total -= int64(f.object.Size)
	}
	// No transfer outlasts its patience, so older chunks without a file will never get one.
	return b.removeFragments(ctx, 2*transferPatience)
}

// Erase overwrites and removes a camera's footage that overlaps a time, labelled
// or not, and returns the number of files. Events and their labels stay.
func (a *Archive) Erase(ctx context.Context, camera string, from, to time.Time) (erased int, err error) {
	b, all, err := a.list(ctx)
	if err != nil {
		return 0, err
	}
	records, err := a.Records(ctx)
	if err != nil {
		return 0, err
	}
	for _, f := range all {
		if f.Camera != camera || f.End.Before(from) || f.Start.After(to) {
			continue
		}
		if err := b.erase(ctx, f); err != nil {
			return erased, err
		}
		erased++
		if example, ok := records.Examples[f.ID()]; ok && example.Event == nil {
			if err := a.DeleteExample(ctx, example); err != nil {
				return erased, err
			}
		}
	}
	return erased, nil
}

// list returns all footage, the oldest first.
func (a *Archive) list(ctx context.Context) (*buckets, []Footage, error) {
	b, err := a.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	objects, err := b.objects(ctx)
	if err != nil {
		return nil, nil, err
	}
	var all []Footage
	for _, object := range objects {
		if f, err := describe(object); err == nil {
			all = append(all, f)
		} else if !errors.Is(err, ErrNotFound) {
			return nil, nil, err
		}
	}
	slices.SortFunc(all, func(a, b Footage) int { return a.End.Compare(b.End) })
	return b, all, nil
}
