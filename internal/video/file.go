package video

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Open starts to decode the file at path, as fast as Read takes the frames.
// Errors, also those of Read, start with the path. Decoding stops when ctx ends.
func Open(ctx context.Context, path string, o Options) (*Reader, error) {
	r, err := open(ctx, path, o)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path {
			err = pathErr.Err
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r.name = path
	return r, nil
}

func open(ctx context.Context, path string, o Options) (*Reader, error) {
	o, err := o.resolve()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("a folder, not a video")
	case info.Mode().IsRegular() && info.Size() == 0:
		return nil, ErrEmpty
	}

	cutShort := endsMidPacket(file, info.Size())
	if count := min(o.Cores, maxThreads); !cutShort && repaysThreads(ctx, count, file, info.Size()) {
		single := o
		single.Cores = 1
		if o.threads, err = newThreads(count, func() (*Reader, error) { return Open(ctx, path, single) }); err != nil {
			return nil, err
		}
	}
	from, to, err := newBulkPipe()
	if err != nil {
		return nil, errors.Join(err, o.threads.close())
	}
	r, err := start(ctx, o, o.fileInput(0), o.fileOutput(0, 1), file, from, to)
	if err != nil {
		return nil, errors.Join(err, o.threads.close())
	}
	r.cutShort = cutShort
	return r, nil
}

// endsMidPacket recognises a transport stream that was cut short, about which ffmpeg says nothing.
func endsMidPacket(file *os.File, size int64) bool {
	const packet, syncByte = 188, 0x47
	var head [2*packet + 1]byte
	_, err := file.ReadAt(head[:], 0)
	return err == nil && size%packet != 0 &&
		head[0] == syncByte && head[packet] == syncByte && head[2*packet] == syncByte
}
