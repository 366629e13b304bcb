package video

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// bulkPipeSize is the most that Linux grants by default: 13 frames of 320×240.
	bulkPipeSize = 1 << 20
	// bulkPause is a little less than the fastest decoding takes to fill the pipe.
	bulkPause = 2 * time.Millisecond
)

// bulkPipe is the read end of a pipe for a writer that runs flat out. Waking
// the reader for every write costs more than copying the frame, so it stays
// out of Go's poller, and pauses while the pipe refills.
type bulkPipe struct {
	fd int
	// waiting bytes are known to be in the pipe.
	waiting int
}

func newBulkPipe() (*bulkPipe, *os.File, error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	// A user past the quota for pipes keeps the small size, which is only slower.
	_, _ = unix.FcntlInt(uintptr(fds[0]), unix.F_SETPIPE_SZ, bulkPipeSize)
	return &bulkPipe{fd: fds[0]}, os.NewFile(uintptr(fds[1]), "pipe"), nil
}

func (p *bulkPipe) Read(b []byte) (int, error) {
	if p.waiting <= 0 {
		if p.waiting, _ = unix.IoctlGetInt(p.fd, unix.TIOCINQ); p.waiting == 0 { // Read reports a broken pipe.
			time.Sleep(bulkPause)
		}
	}
	for {
		switch n, err := unix.Read(p.fd, b); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, os.NewSyscallError("read", err)
		case n == 0:
			return 0, io.EOF
		default:
			p.waiting -= n
			return n, nil
		}
	}
}

func (p *bulkPipe) Close() error {
	fd := p.fd
	p.fd = -1
	return unix.Close(fd)
}

// unreadBytes returns how much a pipe holds. Either end can ask.
func unreadBytes(pipe *os.File) (n int, err error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	if err := raw.Control(func(fd uintptr) { n, err = unix.IoctlGetInt(int(fd), unix.TIOCINQ) }); err != nil {
		return 0, err
	}
	return n, err
}
