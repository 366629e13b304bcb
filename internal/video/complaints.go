package video

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Why a file yields no frames. Errors from Open and Read wrap these.
var (
	ErrEmpty    = errors.New("the file is empty")
	ErrNotVideo = errors.New("not a video, or in a format that ffmpeg does not know")
	ErrNoIndex  = errors.New("the MP4 index is missing: the recording was cut short or is still being written")
	ErrNoVideo  = errors.New("the file has no video track")
	ErrNoFrames = errors.New("no frame could be decoded")
	ErrTooLarge = fmt.Errorf("the picture has more than %d pixels", MaxPixels)
)

// causes puts ffmpeg's messages in plain words, the most specific first.
var causes = []struct {
	message string
	err     error
}{
	{"exceeds specified max pixel count", ErrTooLarge},
	{"moov atom not found", ErrNoIndex},
	{"matches no streams", ErrNoVideo},
	{fileURL(0) + ": Invalid data found", ErrNotVideo},
	{"Error opening input", ErrNotVideo},
}

// logPrefix matches the names and addresses of ffmpeg's objects that start a message.
var logPrefix = regexp.MustCompile(`^(\[[^]]* @ [^]]*\] *)+`)

// complaints keeps the start of ffmpeg's error output, where the cause is.
type complaints struct {
	mu   sync.Mutex
	head []byte
}

func (c *complaints) Write(p []byte) (int, error) {
	const keep = 2048
	c.mu.Lock()
	defer c.mu.Unlock()
	c.head = append(c.head, p[:min(len(p), keep-len(c.head))]...)
	return len(p), nil
}

// first returns the first message, or "" if there is none.
func (c *complaints) first() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	line, _, _ := bytes.Cut(c.head, []byte("\n"))
	return strings.TrimSpace(logPrefix.ReplaceAllString(string(line), ""))
}

// explain returns the known cause that the messages name, or else err with the first message.
func (c *complaints) explain(err error) error {
	c.mu.Lock()
	head := string(c.head)
	c.mu.Unlock()
	for _, cause := range causes {
		if strings.Contains(head, cause.message) {
			return cause.err
		}
	}
	if message := c.first(); message != "" {
		return fmt.Errorf("%w: %s", err, message)
	}
	return err
}
