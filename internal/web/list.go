package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/stream"
)

const defaultLimit, maxLimit = 24, 500

// row is an event or an example, with what is stored about it.
type row struct {
	ID    string        `json:"id"`
	Event *stream.Event `json:"event"`
	// Marked is the operator's label, or empty.
	Marked   string           `json:"marked"`
	Snapshot bool             `json:"snapshot"`
	Clip     *archive.Footage `json:"clip"`
}

// listing is one page of events or examples.
type listing struct {
	Total int   `json:"total"`
	Rows  []row `json:"rows"`
	More  bool  `json:"more"`
}

// list returns the part of all, which has the newest first, that the query's limit and before select.
func list[T any](a *archive.Archive, r *http.Request, all []T, rowOf func(T) row) (listing, error) {
	answer, query := listing{Total: len(all)}, r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultLimit)))
	if err != nil || limit < 0 || limit > maxLimit {
		return answer, invalid("limit must be a number from 0 to %d", maxLimit)
	}
	if before := query.Get("before"); before != "" {
		if i := slices.IndexFunc(all, func(item T) bool { return rowOf(item).ID == before }); i >= 0 {
			all = all[i+1:]
		} else {
			all = nil // It has expired, and so has all that is older.
		}
	}
	rows := make([]row, min(limit, len(all)))
	answer.Rows, answer.More = rows, len(all) > limit
	for i := range rows {
		rows[i] = rowOf(all[i])
		clip, clipErr := a.Stat(r.Context(), rows[i].ID+archive.ClipSuffix)
		_, snapshotErr := a.Stat(r.Context(), rows[i].ID+archive.SnapshotSuffix)
		for _, err := range []error{clipErr, snapshotErr} {
			if err != nil && !errors.Is(err, archive.ErrNotFound) {
				return answer, err
			}
		}
		if rows[i].Snapshot = snapshotErr == nil; clipErr == nil {
			rows[i].Clip = &clip
		}
	}
	return answer, nil
}
