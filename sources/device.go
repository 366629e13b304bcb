package sources

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

type deviceSettings struct {
	Path    config.Path   `yaml:"path" doc:"A camera such as /dev/video0, or a named pipe that carries video. A name under /dev/v4l/by-id stays the same when the camera is plugged in again." is:"required"`
	Width   int           `yaml:"width" doc:"The width to ask of the camera, which takes the nearest that it has." min:"16" max:"8192"`
	Height  int           `yaml:"height" doc:"The height to ask of the camera." min:"16" max:"8192"`
	Rate    float64       `yaml:"rate" doc:"The frames a second to ask of the camera. Zero leaves the choice to it." min:"0" max:"1000"`
	Timeout time.Duration `yaml:"timeout" doc:"How long the camera may be silent before it counts as offline." min:"100ms"`
}

func init() {
	graph.Register(graph.Source[deviceSettings]{
		Type:     "device",
		Doc:      "Watches a USB camera, through streamrec-cv.",
		Defaults: deviceSettings{Width: 640, Height: 480, Timeout: 8 * time.Second},
		Input: func(input string, s *deviceSettings) bool {
			s.Path = config.Path(input)
			return strings.HasPrefix(input, "/dev/v")
		},
		Local: true,
		Live:  func(deviceSettings) bool { return true },
		New: func(s deviceSettings, feed *graph.Feed) (func(context.Context) error, error) {
			lane, err := feed.Open(feed.Name)
			c := &deviceCamera{deviceSettings: s, lane: lane, began: time.Now()}
			return func(ctx context.Context) error {
				return keepConnected(ctx, lane, func(ctx context.Context) error {
					return fmt.Errorf("%s: %w", s.Path, c.capture(ctx))
				})
			}, err
		},
	})
}

type deviceCamera struct {
	deviceSettings
	lane     *graph.Lane
	began    time.Time
	timeline video.Timeline
}

// capture pushes frames until it fails. Each attempt has a helper of its own, since a hung one can only be killed.
func (c *deviceCamera) capture(ctx context.Context) error {
	helper, err := cv.Start()
	if err != nil {
		return err
	}
	defer helper.Close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(c.Timeout, func() { cancel(fmt.Errorf("no picture for %v", c.Timeout)) })
	defer silence.Stop()

	if err := helper.Open(ctx, cv.Device{Path: string(c.Path), Width: c.Width, Height: c.Height, Rate: c.Rate}); err != nil {
		return err
	}
	for {
		picture, err := helper.Read(ctx)
		if err != nil {
			return err
		}
		silence.Reset(c.Timeout)
		f := &stream.Frame{Width: picture.Width, Height: picture.Height, Pix: picture.Pix}
		f.Time = time.Now()
		f.Offset, f.Break = c.timeline.Place(f.Time.Sub(c.began))
		if err := c.lane.Push(f); err != nil {
			return err
		}
	}
}
