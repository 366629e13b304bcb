package video

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/streamrec/streamrec/stream"
)

// Threads cost a fifth more CPU time, and asking for a picture's size a start of ffprobe. A file under threadedBytes is over too soon.
var threadedBytes int64 = 8 << 20

const (
	// The analysis has a core of its own, so two gain only on pictures of 720 lines, and more cores on smaller ones.
	threadedPixels = 2 * 1280 * 720
	// maxThreads is the most that ffmpeg's decoders use well.
	maxThreads = 16
)

// repaysThreads says whether decoding a file on so many would be much quicker than on one.
func repaysThreads(ctx context.Context, count int, file *os.File, size int64) bool {
	if count < 2 || size < threadedBytes {
		return false
	}
	cmd := exec.CommandContext(ctx, "ffprobe", append(
		strings.Fields("-v quiet -select_streams V:0 -show_entries stream=width,height -of default=nw=1:nk=1"), Options{}.fileInput(0)...)...)
	cmd.Stdin = file
	// A file that has no size to give is left to the decoder, which says why.
	out, _ := cmd.Output()
	var width, height int
	_, _ = fmt.Sscan(string(out), &width, &height)
	return count*width*height >= threadedPixels
}

// threads watches a decoder that runs on several. Up to the first damage they give the pictures that one thread
// gives, but how they hide it depends on their timing. So from there on a file is read by one.
// Only an H.265 picture that ends early goes unlogged; its rest then shows some earlier picture.
type threads struct {
	count int
	// log is ffmpeg's error output. Unlike a pipe, it holds a complaint by the time the frame concerned arrives.
	log     *os.File
	checked int64
	// single starts the same file afresh, on one thread.
	single func() (*Reader, error)
}

// damage matches what ffmpeg logs before it hides any.
var damage = regexp.MustCompile(`\[(error|fatal)\]|concealing|corrupt`)

func newThreads(count int, single func() (*Reader, error)) (*threads, error) {
	fd, err := unix.MemfdCreate("ffmpeg", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return &threads{count: count, log: os.NewFile(uintptr(fd), "ffmpeg's log"), single: single}, nil
}

func (t *threads) close() error {
	if t == nil {
		return nil
	}
	return t.log.Close()
}

// sound says that no damage has been logged since the last call.
func (t *threads) sound() bool {
	var info unix.Stat_t
	if err := unix.Fstat(int(t.log.Fd()), &info); err != nil || info.Size == t.checked {
		return err == nil
	}
	news := make([]byte, info.Size-t.checked)
	_, err := t.log.ReadAt(news, t.checked)
	t.checked = info.Size
	return err == nil && !damage.Match(news)
}

// readThreaded is Read while there are threads.
func (r *Reader) readThreaded(f *stream.Frame) error {
	given := r.frames
	if err := r.read(f); r.ctx.Err() != nil || (err == nil || errors.Is(err, io.EOF)) && r.threads.sound() {
		return err
	}
	single, err := r.threads.single()
	if err != nil {
		return err
	}
	err = r.Close()
	*r = *single
	for err == nil && r.frames <= given {
		err = r.read(f)
	}
	return err
}
