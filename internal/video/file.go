package video

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// inputURL is how ffmpeg reaches a file that we have opened. It never sees the
// name, so no name can be taken for an option, a protocol or a pattern.
const inputURL = "file:/dev/stdin"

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

	// A playlist may name other inputs; the whitelist keeps those off the network.
	input := []string{"-protocol_whitelist", "file"}
	if o.Start > 0 {
		input = append(input, "-ss", fmt.Sprintf("%dus", o.Start.Microseconds()))
	}
	if o.End > 0 {
		input = append(input, "-t", fmt.Sprintf("%dus", (o.End-o.Start).Microseconds()))
	}
	input = append(input, "-i", inputURL)
	// This filter holds one frame back, so live streams do without it.
	forward := fmt.Sprintf(`setts=ts='if(N\,PREV_OUTPTS+mod(PTS-PREV_INPTS\,2^%[1]d)\,mod(PTS\,2^%[1]d))'`, stampBits)

	cutShort := endsMidPacket(file, info.Size())
	if o.Cores > 1 && !cutShort && repaysThreads(ctx, file, info.Size()) {
		single := o
		single.Cores = 1
		if o.threads, err = newThreads(o.Cores, func() (*Reader, error) { return Open(ctx, path, single) }); err != nil {
			return nil, err
		}
	}
	from, to, err := newBatchPipe()
	if err != nil {
		return nil, errors.Join(err, o.threads.close())
	}
	r, err := start(ctx, o, input, []string{"-bsf:v", forward, "-flush_packets", "0"}, file, from, to)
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
