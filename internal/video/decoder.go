package video

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// Codec is a kind of compressed video, by ffmpeg's name for it.
type Codec string

// The codecs of cameras.
const (
	H264  Codec = "h264"
	H265  Codec = "hevc"
	MJPEG Codec = "mjpeg"
)

// Packet is one compressed picture.
type Packet struct {
	// Data is a JPEG image, or an access unit in Annex B form.
	Data []byte
	// Clock is the camera's time for showing the picture, from any origin.
	Clock time.Duration
	// Key says that decoding can start here.
	Key bool
}

// Arrived is a packet that a camera has just sent.
type Arrived struct {
	Packet
	Codec Codec
}

const (
	// The decoder is behind once a picture takes maxLag to come out while more than
	// maxReorder packets follow it. That many may be held just to reorder B-frames.
	maxLag     = 700 * time.Millisecond
	maxReorder = 8
	// queueLength packets may wait for ffmpeg, which covers a burst from the network.
	queueLength = 64
	// ffmpeg may take startPatience to start, and stuckAfter to accept one packet.
	startPatience = 30 * time.Second
	stuckAfter    = 10 * time.Second
)

var errStuck = errors.New("the decoder is stuck")

// Decoder decodes a live camera's packets. Each frame can be read as soon as
// its packet has been written. One goroutine may Write while another Reads.
type Decoder struct {
	reader *Reader
	queue  chan Packet
	stop   context.CancelCauseFunc
	fed    chan struct{}

	// The writer's state.
	codec        Codec
	limiter      Limiter
	shift, clock time.Duration
	needsKey     bool
	shed         bool

	mu      sync.Mutex
	written int
	recent  [4 * queueLength]arrival // a ring, indexed by written
	behind  bool
}

// arrival is what a frame inherits from its packet.
type arrival struct {
	clock     time.Duration
	time      time.Time
	afterShed bool
}

// NewDecoder returns once ffmpeg is ready for packets. The decoder stops when ctx ends.
func NewDecoder(ctx context.Context, codec Codec, o Options) (*Decoder, error) {
	o, err := o.resolve()
	if err != nil {
		return nil, err
	}
	stdin, feed, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	from, to, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, feed.Close())
	}
	// IVF frames each packet with its size and time, so ffmpeg need not wait for the next one to find its end.
	input := o.input("pipe:0", "-protocol_whitelist", "pipe", "-nofind_stream_info", "-f", "ivf", "-c:v", string(codec))
	ctx, stop := context.WithCancelCause(ctx)
	reader, err := start(ctx, o, input, o.output(0, 1, "-flush_packets", "1"), stdin, from, to)
	if err != nil {
		stop(nil)
		return nil, errors.Join(err, feed.Close())
	}
	d := &Decoder{
		reader: reader, queue: make(chan Packet, queueLength), stop: stop, fed: make(chan struct{}),
		codec: codec, limiter: NewLimiter(o.Rate), needsKey: true,
	}
	err = d.begin(ctx, feed)
	go d.feed(ctx, feed)
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// begin writes the IVF header, and waits until ffmpeg has read it. Where many
// cameras start at once that takes seconds, which would count as lag.
func (d *Decoder) begin(ctx context.Context, to *os.File) error {
	if _, err := to.Write(ivfHeader()); err != nil {
		return err
	}
	for patience := time.After(startPatience); ; {
		if unread, err := unreadBytes(to); err != nil || unread == 0 {
			return err
		}
		select {
		case <-d.reader.child.exited:
			return cmp.Or(context.Cause(ctx), d.reader.child.complaints.explain(errors.New("ffmpeg did not start")))
		case <-patience:
			return errStuck
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Outcome is what became of a packet.
type Outcome int

// The kinds of Outcome.
const (
	Queued  Outcome = iota // it will be decoded
	Skipped                // it comes before the first key frame, or is over the rate
	Shed                   // it was dropped for overload
)

// Write offers the next packet, whose Data it keeps, and never blocks. With skip
// set, or when decoding has fallen behind, it sheds packets up to the next key frame.
func (d *Decoder) Write(p Packet, skip bool) Outcome {
	d.mu.Lock()
	defer d.mu.Unlock()
	// ffmpeg's clock starts well above zero, and leaps forward where the camera's leaps back.
	if p.Clock+d.shift < d.clock-MaxStep || d.clock == 0 {
		d.shift = d.clock + 2*MaxStep - p.Clock
	}
	p.Clock += d.shift
	d.clock = max(d.clock, p.Clock)

	if d.codec == MJPEG && !d.limiter.Keep(p.Clock, false) {
		return Skipped
	}
	if skip || d.behind || len(d.queue) == cap(d.queue) {
		d.behind, d.needsKey, d.shed = false, true, true
		return Shed
	}
	if d.needsKey && !p.Key {
		if d.shed {
			return Shed
		}
		return Skipped
	}
	d.recent[d.written%len(d.recent)] = arrival{p.Clock, time.Now(), d.shed}
	d.written++
	d.needsKey, d.shed = false, false
	d.queue <- p
	return Queued
}

// feed copies the queue to ffmpeg as IVF frames.
func (d *Decoder) feed(ctx context.Context, to *os.File) {
	defer close(d.fed)
	defer to.Close()
	var buf []byte
	for {
		select {
		case <-ctx.Done():
			return
		case p := <-d.queue:
			buf = appendIVFFrame(buf[:0], p.Clock, p.Data, nil)
		}
		_ = to.SetWriteDeadline(time.Now().Add(stuckAfter)) // pipes have deadlines
		if _, err := to.Write(buf); err != nil {
			// Any other error means that ffmpeg has gone, which Read explains.
			if errors.Is(err, os.ErrDeadlineExceeded) {
				d.stop(errStuck)
			}
			return
		}
	}
}

// Read is like [Reader.Read], and also sets f.Time to when the frame's packet
// was written. A live stream has no end, so it never returns io.EOF.
func (d *Decoder) Read(f *stream.Frame) error {
	if err := d.reader.Read(f); errors.Is(err, io.EOF) {
		return d.reader.child.complaints.explain(errors.New("ffmpeg stopped"))
	} else if err != nil {
		return err
	}
	f.Time = time.Now()
	clock := d.reader.clock()
	d.mu.Lock()
	defer d.mu.Unlock()
	for later := range min(d.written, len(d.recent)) {
		a := &d.recent[(d.written-1-later)%len(d.recent)]
		if (a.clock - clock).Abs() >= time.Microsecond {
			continue
		}
		d.behind = d.behind || later > maxReorder && f.Time.Sub(a.time) > maxLag
		f.Time = a.time
		if a.afterShed {
			f.Break = stream.Shed
		}
		return nil
	}
	// ffmpeg holds more packets than the ring remembers.
	d.behind = d.written > len(d.recent)
	return nil
}

// Close stops the decoder and waits until it has gone.
func (d *Decoder) Close() error {
	d.stop(nil)
	<-d.fed
	return d.reader.Close()
}
