package train

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/track"
	"github.com/streamrec/streamrec/stream"
)

// Store keeps the trajectories of clips in a temporary file, so that memory does
// not grow with the data. It is safe for concurrent use.
type Store struct {
	file *os.File
	size atomic.Int64
}

// NewStore returns an empty Store. Its file has no name, and so cannot be left behind.
func NewStore() (*Store, error) {
	file, err := os.CreateTemp("", "streamrec-")
	if err == nil {
		err = os.Remove(file.Name())
	}
	if err != nil {
		return nil, fmt.Errorf("making room for trajectories (TMPDIR chooses where): %w", err)
	}
	return &Store{file: file}, nil
}

// Close frees the Store's disk space.
func (s *Store) Close() error { return s.file.Close() }

// Recording is the trajectories of one clip, hop by hop.
type Recording struct {
	store *Store
	hops  []storedHop
	kinds describe.Layout
	// Trajectories counts them.
	Trajectories int
}

type storedHop struct {
	stream.Span
	at       int64
	count    int
	mirrored int // floats
}

// Record starts a Recording.
func (s *Store) Record() *Recording { return &Recording{store: s} }

// Add appends a hop.
func (r *Recording) Add(t *stream.Tracks) error {
	size := int64(len(bytesOf(t.Trajectories)) + len(bytesOf(t.Descriptors)) + len(bytesOf(t.Mirrored)))
	at := r.store.size.Add(size) - size
	r.hops = append(r.hops, storedHop{t.Span, at, len(t.Trajectories), len(t.Mirrored)})
	if len(t.Trajectories) > 0 {
		r.kinds = t.Layout()
	}
	r.Trajectories += len(t.Trajectories)
	return transfer(r.store.file.WriteAt, &t.Batch, at)
}

// Replay lends each hop in turn.
func (r *Recording) Replay(each func(*stream.Tracks) error) error {
	for _, h := range r.hops {
		t := stream.NewTracks()
		t.Span, t.Kinds = h.Span, r.kinds
		floats := h.count * t.Layout().Width()
		t.Trajectories = slices.Grow(t.Trajectories, h.count)[:h.count]
		t.Descriptors = slices.Grow(t.Descriptors, floats)[:floats]
		t.Mirrored = slices.Grow(t.Mirrored, h.mirrored)[:h.mirrored]
		err := transfer(r.store.file.ReadAt, &t.Batch, h.at)
		if err == nil {
			err = each(t)
		}
		t.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

func transfer(move func([]byte, int64) (int, error), b *track.Batch, at int64) error {
	n, first := move(bytesOf(b.Trajectories), at)
	m, second := move(bytesOf(b.Descriptors), at+int64(n))
	_, third := move(bytesOf(b.Mirrored), at+int64(n+m))
	if err := errors.Join(first, second, third); err != nil {
		return fmt.Errorf("keeping trajectories on disk (TMPDIR chooses where): %w", err)
	}
	return nil
}

// bytesOf views values as they lie in memory, which suits a file that only this process reads.
func bytesOf[T float32 | track.Trajectory](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}
