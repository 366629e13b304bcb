package camera

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/streamrec/streamrec/internal/video"
)

// probeSpan is how much video a probe measures the rate on.
const probeSpan = time.Second

// Sample is what a camera sends.
type Sample struct {
	Codec video.Codec
	// Rate is in pictures a second.
	Rate float64
}

// Probe connects to the RTSP or MJPEG camera at a URL, and watches it briefly.
func Probe(ctx context.Context, url string, timeout time.Duration) (Sample, error) {
	a, err := ParseAddress(url, []string{"rtsp", "rtsps", "http", "https"})
	if err != nil {
		return Sample{}, err
	}
	a.Timeout = timeout
	ctx, stop := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no video from the camera within %v", timeout))
	defer stop()
	var conn Conn
	if strings.HasPrefix(a.url.Scheme, "rtsp") {
		conn, err = DialRTSP(ctx, a, false)
	} else {
		conn, err = DialMJPEG(ctx, a)
	}
	var sample Sample
	if err == nil {
		var clocks []time.Duration
		sample.Codec = conn.Codec()
		err = conn.Play(func(p video.Packet) {
			if clocks = append(clocks, p.Clock); p.Clock-clocks[0] >= probeSpan {
				sample.Rate = float64(len(clocks)-1) / (p.Clock - clocks[0]).Seconds()
				stop()
			}
		})
		conn.Close()
	}
	switch {
	case sample.Rate > 0:
		return sample, nil
	case ctx.Err() != nil:
		return sample, context.Cause(ctx)
	}
	return sample, a.Hide(err)
}
