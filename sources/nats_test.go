package sources

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

const natsSource = "sources: {frames: {type: nats}}\n"

func connectTo(t *testing.T, url string) *nats.Conn {
	t.Helper()
	conn, err := nats.Connect(url, nats.ReconnectWait(50*time.Millisecond), nats.MaxReconnects(-1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

// numbered is the frame of a camera at 10 fps whose pixels hold its number.
func numbered(n int) *stream.Frame {
	f := &stream.Frame{Width: 2, Height: 1, Pix: []byte{byte(n >> 8), byte(n)}}
	f.Time = time.Unix(1e9, 0).Add(time.Duration(n) * time.Second / 10)
	return f
}

func numberOf(f stream.Frame) int { return int(f.Pix[0])<<8 | int(f.Pix[1]) }

func send(t *testing.T, p *framemsg.Publisher, f *stream.Frame) {
	t.Helper()
	if err := p.Publish(t.Context(), f); err != nil {
		t.Fatal(err)
	}
}

func TestRawFramesOverNATSEqualTheFiles(t *testing.T) {
	t.Parallel()
	path := makeVideo(t, "clip.mkv", 30, withGap...)
	file := startRig(t, "", path)
	if err := file.Wait(); err != nil {
		t.Fatal(err)
	}
	want := file.recorded("clip")

	// The frames come far faster than their pace, and for a while nothing is analysed.
	r := startRig(t, natsSource)
	r.analysis.Lock()
	time.AfterFunc(2*time.Second, r.analysis.Unlock)
	p := &framemsg.Publisher{Conn: connectTo(t, r.NATSURL), Camera: "a.b *", Raw: true, Confirm: true}
	for range 2 {
		reader, err := video.Open(t.Context(), path, video.Options{Height: probeHeight})
		if err != nil {
			t.Fatal(err)
		}
		var f stream.Frame
		for err = reader.Read(&f); err == nil; err = reader.Read(&f) {
			f.Time = time.Unix(1e9, 0).Add(f.Offset)
			send(t, p, &f)
		}
		if !errors.Is(err, io.EOF) || reader.Close() != nil || p.End(t.Context()) != nil {
			t.Fatal("publishing failed", err)
		}
	}
	same := func(a, b stream.Frame) bool {
		return a.Offset == b.Offset && a.Break == b.Break && bytes.Equal(a.Pix, b.Pix)
	}
	if got := r.recorded(p.Camera); len(want) != 280 || !slices.EqualFunc(got, slices.Concat(want, want), same) {
		t.Errorf("%d frames arrived, which are not twice the file's %d", len(got), len(want))
	}
	r.await("both streams to end", func() bool {
		return slices.Equal(r.ends[p.Camera], []stream.Reason{stream.ReasonStreamEnded, stream.ReasonStreamEnded})
	})
}

func TestBarePicturesNeedNoHeaders(t *testing.T) {
	t.Parallel()
	r := startRig(t, natsSource)
	conn := connectTo(t, r.NATSURL)
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewRGBA(image.Rect(0, 0, 40, 30))); err != nil {
		t.Fatal(err)
	}
	if err := conn.Publish("streamrec.frames.入口", picture.Bytes()); err != nil {
		t.Fatal(err)
	}
	send(t, &framemsg.Publisher{Conn: conn, Camera: "../x"}, stream.NewFrame(40, 30))
	for _, camera := range []string{"入口", "../x"} {
		r.awaitFrame(camera, "the picture", func(f stream.Frame) bool { return f.Width == 40 && f.Height == 30 && f.Time.Year() > 2001 })
	}
}

func TestBadFramesAreCountedAndTheStreamGoesOn(t *testing.T) {
	t.Parallel()
	r := startRig(t, natsSource)
	p := &framemsg.Publisher{Conn: connectTo(t, r.NATSURL), Camera: "door", Raw: true, Confirm: true}
	refused := func(f *stream.Frame, why string) {
		t.Helper()
		if err := p.Publish(t.Context(), f); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
	send(t, p, numbered(100))
	if err := p.Conn.Publish(stream.FramesSubject("door"), []byte("garbage")); err != nil {
		t.Fatal(err)
	}
	refused(&stream.Frame{Width: 60000, Height: 60000}, "outside the limits")
	refused(numbered(100), "not after")
	refused(numbered(7), "not after")
	send(t, p, numbered(101))
	// The sender's clock goes back for good.
	for n := range maxOldFrames {
		refused(numbered(n), "not after")
	}
	send(t, p, numbered(maxOldFrames))

	r.awaitFrame("door", "the last frame", func(f stream.Frame) bool { return numberOf(f) == maxOldFrames })
	frames := r.recorded("door")
	checkOffsetsGrow(t, frames)
	if len(frames) != 3 || frames[1].Break != stream.Continuous || frames[2].Break != stream.Gap {
		t.Errorf("got %+v", frames)
	}
	if garbage, old := r.dropped(graph.DropGarbage), r.dropped(graph.DropOutOfOrder); garbage != 2 || old != 2+maxOldFrames {
		t.Errorf("%d counted as garbage and %d as out of order", garbage, old)
	}
}

func TestAFrameThatIsSentAgainIsTakenOnce(t *testing.T) {
	order := frameOrder{limiter: video.NewLimiter(video.MaxRate)}
	var kept []int
	for i, n := range []int{1, 1, 2, 2, 3} {
		d := delivery{Message: framemsg.Message{Captured: numbered(n).Time}, number: i + 1}
		if n == 2 {
			d.Break = stream.Cut
		}
		if _, keep, _ := order.place(d); keep {
			if order.pending != d.Break {
				t.Errorf("frame %d has the break %q", n, order.pending)
			}
			kept, order.pending = append(kept, n), stream.Continuous
		}
	}
	if !slices.Equal(kept, []int{1, 2, 3}) {
		t.Errorf("%v were taken", kept)
	}
}

func TestTheCameraLimitHoldsAndIdleLanesAreFreed(t *testing.T) {
	t.Parallel()
	const names, limit = 10000, 20
	flood := func(r *rig, names int) *framemsg.Publisher {
		p := &framemsg.Publisher{Conn: connectTo(t, r.NATSURL), Raw: true}
		for i := range names {
			p.Camera = fmt.Sprint("camera ", i)
			send(t, p, numbered(0))
		}
		p.Camera, p.Confirm = "late", true
		return p
	}
	r := startRig(t, natsSource+fmt.Sprintf("limits: {cameras: %d}", limit))
	if err := flood(r, names).Publish(t.Context(), numbered(0)); err == nil || !strings.Contains(err.Error(), "too many cameras") {
		t.Errorf("got %v", err)
	}
	if got := r.dropped(graph.DropRefused); got != names+1-limit {
		t.Errorf("%d frames were refused", got)
	}

	r = startRig(t, natsSource+fmt.Sprintf("limits: {cameras: %d, idle: 200ms}", limit))
	late := flood(r, limit)
	r.await("the idle lanes to end", func() bool { return len(r.ends) == limit })
	eventually(t, "a free lane", func() bool { return late.Publish(t.Context(), numbered(0)) == nil })
}

func TestASubscriberThatFallsBehindCatchesUp(t *testing.T) {
	t.Parallel()
	r := startRig(t, natsSource)
	p := &framemsg.Publisher{Conn: connectTo(t, r.NATSURL), Camera: "door", Raw: true}
	const burst = 3000
	r.analysis.Lock()
	for n := range burst {
		send(t, p, numbered(n))
	}
	eventually(t, "frames to be counted as dropped", func() bool { return r.dropped(graph.DropOverload) > 0 })
	r.analysis.Unlock()
	n := burst - 1
	r.await("a frame sent after the burst", func() bool {
		n++
		send(t, p, numbered(n))
		return slices.ContainsFunc(r.frames["door"], func(f stream.Frame) bool { return numberOf(f) > burst })
	})
	frames := r.recorded("door")
	for i, f := range frames[1:] {
		if numberOf(f) != numberOf(frames[i])+1 && f.Break == stream.Continuous {
			t.Errorf("frame %d follows %d without a break", numberOf(f), numberOf(frames[i]))
		}
	}
}

func TestWhatASlowConsumerLosesIsCounted(t *testing.T) {
	t.Parallel()
	const sent = 50
	r := startRig(t, "sources: {frames: {type: lent}}")
	feed := <-lentFeeds
	sub, err := feed.NATS.SubscribeSync(stream.FramesPrefix + "*")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(sub.SetPendingLimits(10, -1), feed.NATS.Flush()); err != nil {
		t.Fatal(err)
	}
	p := &framemsg.Publisher{Conn: connectTo(t, r.NATSURL), Camera: "door", Raw: true}
	for n := range sent {
		send(t, p, numbered(n))
	}
	eventually(t, "the client to overflow", func() bool { lost, _ := sub.Dropped(); return lost == sent-10 })

	ctx, stop := context.WithCancel(t.Context())
	var receiving sync.WaitGroup
	defer receiving.Wait()
	defer stop()
	receiving.Go(func() { _ = newSubscriber(feed).receive(ctx, sub) })
	eventually(t, "the loss to be counted", func() bool {
		return strings.Contains(r.metrics(), fmt.Sprintf(`source_frames_dropped_total{cause="overload",source="frames"} %d`, sent-10))
	})
	n := sent
	r.await("a frame sent after the loss", func() bool {
		n++
		send(t, p, numbered(n))
		return slices.ContainsFunc(r.frames["door"], func(f stream.Frame) bool { return numberOf(f) > sent })
	})
}

// lentFeeds gets the Feed of a "lent" source, for a test to subscribe with limits of its own.
var lentFeeds = make(chan *graph.Feed, 1)

func init() {
	graph.Register(graph.Source[struct{}]{
		Type: "lent", Guests: true, Live: func(struct{}) bool { return true },
		New: func(_ struct{}, feed *graph.Feed) (func(context.Context) error, error) {
			lentFeeds <- feed
			return func(ctx context.Context) error { <-ctx.Done(); return nil }, nil
		},
	})
}

func TestFramesResumeAfterNATSWasAway(t *testing.T) {
	t.Parallel()
	server := testnats.Start(t)
	url := server.URL.Reveal()
	r := startRig(t, natsSource+"nats: {url: '"+url+"'}")
	server.Stop()
	server.Resume()
	p := &framemsg.Publisher{Conn: connectTo(t, url), Camera: "door", Raw: true}
	r.await("a frame", func() bool {
		send(t, p, numbered(1))
		return len(r.frames["door"]) > 0
	})
	r.stop()
	if err := r.Wait(); err != nil {
		t.Error(err)
	}
}

func TestThePublisherSaysWhatStoppedIt(t *testing.T) {
	t.Parallel()
	p := &framemsg.Publisher{Conn: connectTo(t, testnats.Start(t).URL.Reveal()), Camera: "door", Raw: true, Confirm: true}
	for want, f := range map[string]*stream.Frame{
		"max_payload is 1048576":                        stream.NewFrame(1920, 1080),
		"nothing takes frames on streamrec.frames.door": numbered(0),
	} {
		if err := p.Publish(t.Context(), f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFramesThatWaitAsACameraLeavesAWorkerAreAskedForAgain(t *testing.T) {
	t.Parallel()
	url := testnats.Start(t).URL.Reveal()
	r := startRig(t, natsSource+"cluster: true\nworker: {lease: 10m}\nnats: {url: '"+url+"'}")
	conn := connectTo(t, url)
	answers, err := conn.SubscribeSync(nats.NewInbox())
	if err != nil {
		t.Fatal(err)
	}
	request := func(n int) {
		f := numbered(n)
		header := nats.Header{framemsg.HeaderSize: {"2x1"}, framemsg.HeaderTime: {f.Time.Format(time.RFC3339Nano)}}
		if err := conn.PublishMsg(&nats.Msg{Subject: stream.FramesSubject("door"), Reply: answers.Subject, Header: header, Data: f.Pix}); err != nil {
			t.Fatal(err)
		}
	}
	n := 0
	p := &framemsg.Publisher{Conn: conn, Camera: "door", Raw: true}
	r.await("the camera to be taken", func() bool { n++; send(t, p, numbered(n)); return len(r.frames["door"]) > 1 })

	// The lane has room for fewer frames than these. A garbage one is refused once they all wait.
	const sent = 20
	r.analysis.Lock()
	for i := range sent {
		request(n + 1 + i)
	}
	_, err = conn.Request(stream.FramesSubject("door"), []byte("garbage"), time.Minute)
	r.stop()
	if r.analysis.Unlock(); err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for range sent {
		answer, err := answers.NextMsg(time.Minute)
		if err != nil {
			t.Fatal(err, counts)
		}
		counts[string(answer.Data)]++
	}
	if again := counts[framemsg.Unassigned]; again == 0 || again+counts[""] != sent {
		t.Errorf("the answers are %v", counts)
	}
}
