package monitor

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stages"
	"github.com/streamrec/streamrec/stream"
)

const (
	// lease is how long one request keeps a camera watched.
	lease = 3 * time.Second
	// silence is how long a clip waits for the next picture.
	silence = 3 * time.Second
)

// camera is the graph.Observer of one camera.
type camera struct {
	monitor *Monitor
	name    string
	// active says that the camera records or is watched.
	active atomic.Bool

	mu      sync.Mutex
	record  bool
	drawing stages.Drawing
	// Until glanced the latest frame is kept, and until studied also the overlay and the reel.
	glanced, studied time.Time
	frame            *stream.Frame
	open             []stream.Event
	overlay          overlay
	reel             reel
	wound            time.Time // when the reel last got a picture
	takes            []*take
}

func (c *camera) Begin(record bool, settings []any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.record, c.drawing = record, stages.DrawingOf(settings)
	for _, t := range c.takes {
		t.masks = slices.Concat(t.masks, c.drawing.Masks)
	}
	c.keep(nil) // it may lack a new mask
	c.settle(time.Now())
}

func (c *camera) See(v any) {
	event, isEvent := v.(*stream.Event)
	if !isEvent && !c.active.Load() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if isEvent {
		c.follow(event)
		return
	}
	now := time.Now()
	studied := now.Before(c.studied)
	switch v := v.(type) {
	case *stream.Frame:
		c.keep(v)
		if (c.record || studied) && !c.reel.compressed() {
			v.Retain() // and left to the garbage collector, since any number of clips may share the pixels
			c.wind(format{video.Grey, v.Width, v.Height}, shot{video.Packet{Data: v.Pix, Clock: v.Offset, Key: true}, v.Offset, now})
		}
	case video.Arrived:
		if c.record || studied {
			c.wind(format{codec: v.Codec}, shot{v.Packet, now.Sub(origin), now})
		}
	default:
		if studied {
			c.overlay.add(v)
		}
	}
}

func (c *camera) keep(f *stream.Frame) {
	if f != nil {
		f.Retain()
	}
	if c.frame != nil {
		c.frame.Release()
	}
	c.frame = f
}

// follow keeps the list of open events, and starts and bounds their clips.
func (c *camera) follow(e *stream.Event) {
	c.open = slices.DeleteFunc(c.open, func(o stream.Event) bool { return o.ID == e.ID })
	if e.Type != stream.EventEnd {
		c.open = append(c.open, *e)
	}
	switch {
	case e.Type == stream.EventStart && c.record:
		if c.frame != nil {
			c.monitor.snapshot(c.name, e.ID, c.picture())
		}
		onset := c.reel.position(e)
		t := c.cut(e.ID, onset-margin)
		t.from = onset - lead
		c.takes = append(c.takes, t)
	case e.Type == stream.EventEnd:
		for _, t := range c.takes {
			if t.id == e.ID {
				t.to = c.reel.position(e) + e.End.Sub(e.Start)
			}
		}
	}
}

// cut starts a take at a position on the reel.
func (c *camera) cut(id string, position time.Duration) *take {
	t := &take{id: id, camera: c.name, format: c.reel.format, masks: c.drawing.Masks, to: unbounded}
	for _, s := range c.reel.since(position) {
		t.add(s)
	}
	return t
}

// wind adds a picture to the reel, and to the clips that are under way.
func (c *camera) wind(f format, s shot) {
	if !c.reel.continues(f, s) {
		c.finish(func(*take) bool { return true })
		c.reel = reel{format: f}
	}
	c.reel.add(s)
	c.wound = s.arrived
	for _, t := range c.takes {
		t.add(s)
	}
	c.finish((*take).complete)
}

// finish hands the takes that are done to the encoder.
func (c *camera) finish(done func(*take) bool) {
	c.takes = slices.DeleteFunc(c.takes, func(t *take) bool {
		if !done(t) {
			return false
		}
		c.monitor.clip(t, nil)
		return true
	})
}

func (c *camera) tick(now time.Time) {
	if !c.active.Load() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// An event that is still open gets its end once the camera counts as offline.
	if now.Sub(c.wound) > silence {
		c.finish(func(t *take) bool { return t.to != unbounded })
	}
	c.settle(now)
}

// settle lets go of what nobody needs any more.
func (c *camera) settle(now time.Time) {
	if !now.Before(c.studied) {
		c.overlay = overlay{}
		if !c.record {
			c.finish(func(*take) bool { return true })
			c.reel = reel{}
		}
	}
	active := c.record || now.Before(c.glanced)
	if c.active.Store(active); !active {
		c.keep(nil)
	}
}

func (c *camera) Close() {
	m := c.monitor
	m.mu.Lock()
	if m.cameras[c.name] == c {
		delete(m.cameras, c.name)
	}
	m.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.record, c.glanced, c.studied = false, time.Time{}, time.Time{}
	c.settle(time.Now())
}
