package archive

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/config"
)

// CheckRoom fails with ErrNoRoom if so many more bytes would leave less than footage.min_free.
func (a *Archive) CheckRoom(ctx context.Context, size int64) error {
	b, err := a.open(ctx)
	if err != nil {
		return err
	}
	site := a.site()
	check := func(place string, free int64) error {
		if free-size >= int64(site.Footage.MinFree) {
			return nil
		}
		return fmt.Errorf("%w: %s has %v free, and footage.min_free keeps %v for events; detection goes on",
			ErrNoRoom, place, config.Size(max(free, 0)), site.Footage.MinFree)
	}
	if site.NATS.URL == "" {
		var disk syscall.Statfs_t
		if err := syscall.Statfs(string(site.DataDir), &disk); err != nil {
			return fmt.Errorf("the data folder: %w", err)
		}
		return check("the data folder's disk", int64(disk.Bavail)*disk.Bsize)
	}
	account, err := b.js.AccountInfo(ctx)
	if err != nil || account.Limits.MaxStore <= 0 {
		return err
	}
	return check("the NATS account", account.Limits.MaxStore-int64(account.Store))
}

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
	return nil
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
	objects, err := b.files.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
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

func chunksOf(f Footage) string { return "$O." + filesBucket + ".C." + f.object.NUID }

// erase overwrites a file's chunks one by one, since a purge leaves them in the stream's files for a while.
func (b *buckets) erase(ctx context.Context, f Footage) error {
	for {
		chunk, err := b.fileStream.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(chunksOf(f)))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return b.remove(ctx, f)
		} else if err != nil {
			return err
		}
		if err := b.fileStream.SecureDeleteMsg(ctx, chunk.Sequence); err != nil {
			return err
		}
	}
}

// remove purges a file's subjects, because the object store's Delete leaves a marker for ever.
func (b *buckets) remove(ctx context.Context, f Footage) error {
	if err := b.fileStream.Purge(ctx, jetstream.WithPurgeSubject(chunksOf(f))); err != nil {
		return err
	}
	return b.fileStream.Purge(ctx, jetstream.WithPurgeSubject("$O."+filesBucket+".M."+base64.URLEncoding.EncodeToString([]byte(f.Name))))
}
