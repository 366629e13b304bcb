package testcam

import (
	"net/url"
	"sync"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
)

// clockRate is RTP's for all video, in ticks a second.
const clockRate = 90000

// Camera plays a clip over and over, at its own pace. It is safe for concurrent use.
type Camera struct {
	// URL has no login.
	URL string

	server *Server
	ticker *time.Ticker

	watched     chan struct{}
	markWatched func()

	mu       sync.Mutex
	stream   *gortsplib.ServerStream // nil while it is killed
	clip     *Clip
	stalled  bool
	frame    int
	clock    time.Duration
	began    time.Time
	due      time.Time // of the next frame
	sequence uint16
}

// Add starts a camera whose URL ends in name.
func (s *Server) Add(name string, clip *Clip) (*Camera, error) {
	u := url.URL{Scheme: "rtsp", Host: s.rtsp.NetListener().Addr().String(), Path: name}
	if s.options.TLS != nil {
		u.Scheme = "rtsps"
	}
	c := &Camera{URL: u.String(), server: s, ticker: time.NewTicker(clip.step), watched: make(chan struct{})}
	c.markWatched = sync.OnceFunc(func() { close(c.watched) })
	if err := c.Play(clip); err != nil {
		return nil, err
	}
	s.cameras.Store(name, c)
	s.playing.Go(func() {
		defer c.Kill()
		for {
			select {
			case <-s.ctx.Done():
				return
			case <-c.ticker.C:
				c.sendDue()
			}
		}
	})
	return c, nil
}

// Play starts a clip from its beginning, and ends a Kill or Stall. Clients stay
// connected unless the codec changes, so a clip of another size resizes the camera.
func (c *Camera) Play(clip *Clip) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clip != nil && c.clip.Codec != clip.Codec {
		c.hangUp()
	}
	c.clip, c.frame, c.stalled = clip, 0, false
	c.began = time.Now().Add(clip.step)
	c.due = c.began
	c.ticker.Reset(clip.step)
	if c.stream != nil {
		return nil
	}
	media := &description.Media{Type: description.MediaTypeVideo, Formats: []format.Format{newFormat(clip.Codec)}}
	stream := &gortsplib.ServerStream{Server: c.server.rtsp, Desc: &description.Session{Medias: []*description.Media{media}}}
	if err := stream.Initialize(); err != nil {
		return err
	}
	c.stream = stream
	return nil
}

// Began is when the first frame of the last Play was due. The others follow at the clip's rate.
func (c *Camera) Began() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.began
}

// Watched is closed once a client has asked for the video.
func (c *Camera) Watched() <-chan struct{} { return c.watched }

// Kill hangs up on the camera's clients, and turns new ones away.
func (c *Camera) Kill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hangUp()
}

// Stall makes the camera accept clients, but send them no video.
func (c *Camera) Stall() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalled = true
}

// JumpClock moves the timestamps of the frames that follow.
func (c *Camera) JumpClock(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clock += by
}

func (c *Camera) hangUp() {
	if c.stream != nil {
		c.stream.Close()
		c.stream = nil
	}
}

func (c *Camera) current() *gortsplib.ServerStream {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stream
}

// sendDue makes up for missed ticks, since a real camera does not slow down for a busy recorder.
func (c *Camera) sendDue() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for now := time.Now(); !c.due.After(now); c.due = c.due.Add(c.clip.step) {
		c.send()
	}
}

func (c *Camera) send() {
	c.clock += c.clip.step
	if c.stream == nil || c.stalled {
		return
	}
	for _, shared := range c.clip.frames[c.frame] {
		packet := *shared
		packet.Timestamp, packet.SequenceNumber = uint32(c.clock.Microseconds()*clockRate/1e6), c.sequence
		c.sequence++
		_ = c.stream.WritePacketRTP(c.stream.Desc.Medias[0], &packet) // as a camera does, it drops what cannot be sent
	}
	c.frame = (c.frame + 1) % len(c.clip.frames)
}
