package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// The limits on a file that is added.
const (
	maxFileBytes  = 200e6
	maxFileLength = time.Minute
)

func (p *page) addFile(w http.ResponseWriter, r *http.Request) (any, error) {
	if r.ContentLength > maxFileBytes {
		return nil, &http.MaxBytesError{Limit: maxFileBytes}
	}
	return p.addExample(r.Context(), "", r.URL.Query().Get("label"), func(id string) error {
		clip, err := convert(r.Context(), http.MaxBytesReader(w, r.Body, maxFileBytes))
		if err != nil {
			return err
		}
		now := time.Now()
		return p.archive.PutFootage(r.Context(), archive.Footage{Name: id + archive.ClipSuffix, Start: now, End: now}, clip)
	})
}

// convert checks a video file, and returns it as a clip.
func convert(ctx context.Context, from io.Reader) ([]byte, error) {
	file, err := os.CreateTemp("", "streamrec-upload-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, from)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	reader, err := video.Open(ctx, file.Name(), video.Options{Height: video.MinHeight})
	if err == nil {
		defer reader.Close()
	}
	var f stream.Frame
	for err == nil && f.Offset <= maxFileLength {
		err = reader.Read(&f)
	}
	switch {
	case err == nil:
		return nil, invalid("the video is longer than %g s; cut it to one action", maxFileLength.Seconds())
	case !errors.Is(err, io.EOF):
		return nil, invalid("%s", strings.Replace(err.Error(), file.Name(), "the file", 1))
	case f.Offset < time.Second:
		return nil, invalid("the video is too short to show an action; it needs a second or more")
	}
	return video.Convert(ctx, file.Name())
}
