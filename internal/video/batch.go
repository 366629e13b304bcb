package video

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"time"
)

const (
	// BatchSize is enough excerpts to make little of ffmpeg's start, and few enough for its memory.
	BatchSize = 8
	// An excerpt counts as short by its length, or else by its file's size.
	shortLength = 30 * time.Second
	shortBytes  = 2 << 20
	// maxDecoded bounds an excerpt's temporary file. It is 43 s at the default height and rate.
	maxDecoded = 48 << 20
)

// Batch opens a few excerpts. Starting ffmpeg costs as much as decoding a short one, so a
// single process decodes all of those to temporary files. It is not safe for concurrent use.
type Batch struct {
	Excerpts []Excerpt
	// decoded holds a reader for each excerpt, or nil where it needs a process of its own.
	decoded map[Options][]*Reader
}

// Open is the package's Open for excerpt i, whose stretch replaces that of the options.
func (b *Batch) Open(ctx context.Context, i int, o Options) (*Reader, error) {
	o, err := o.resolve()
	if err != nil {
		return nil, err
	}
	if b.decoded == nil {
		b.decoded = map[Options][]*Reader{}
	}
	if b.decoded[o] == nil {
		b.decoded[o] = decodeShort(ctx, b.Excerpts, o)
	}
	if r := b.decoded[o][i]; r != nil {
		b.decoded[o][i] = nil
		return r, nil
	}
	return Open(ctx, b.Excerpts[i].Path, b.Excerpts[i].within(o))
}

// Close frees the excerpts that were never opened.
func (b *Batch) Close() (err error) {
	for _, readers := range b.decoded {
		for _, r := range readers {
			if r != nil {
				err = errors.Join(err, r.Close())
			}
		}
	}
	return err
}

// decodeShort leaves out whatever is amiss, since only a process of its own can say which excerpt is at fault.
func decodeShort(ctx context.Context, excerpts []Excerpt, o Options) []*Reader {
	readers, decoded := make([]*Reader, len(excerpts)), map[int]*os.File{}
	var files descriptors
	var inputs, outputs []string
	for i, e := range excerpts {
		in, err := os.Open(e.Path)
		if err != nil {
			continue
		}
		defer in.Close()
		if !e.short(in) {
			continue
		}
		out, err := os.CreateTemp("", "streamrec-")
		if err != nil {
			continue
		}
		_ = os.Remove(out.Name()) // it was made just now
		inputs = append(inputs, e.within(o).fileInput(files.add(in))...)
		outputs = append(outputs, o.fileOutput(len(decoded), files.add(out), "-fs", strconv.Itoa(maxDecoded))...)
		decoded[i] = out
	}
	var c *child
	sound := len(decoded) > 1
	if sound {
		var err error
		c, err = startChild(ctx, slices.Concat(o.general(), inputs, outputs), files)
		sound = err == nil && c.wait() == nil && c.complaints.first() == ""
	}
	for i, out := range decoded {
		if sound && rewindWhole(out) {
			readers[i] = newReader(ctx, excerpts[i].within(o), c, out)
			readers[i].name = excerpts[i].Path
		} else {
			out.Close()
		}
	}
	return readers
}

// rewindWhole goes back to the start of ffmpeg's output, unless that was cut off at maxDecoded.
func rewindWhole(out *os.File) bool {
	// The offset is shared with ffmpeg, so it tells how much was written.
	if size, err := out.Seek(0, io.SeekCurrent); err != nil || size >= maxDecoded {
		return false
	}
	_, err := out.Seek(0, io.SeekStart)
	return err == nil
}

func (e Excerpt) short(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular() && !endsMidPacket(file, info.Size()) &&
		(info.Size() < shortBytes || e.End > 0 && e.End-e.Start <= shortLength)
}
