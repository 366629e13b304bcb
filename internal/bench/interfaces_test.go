package bench_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/procfs"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/luma"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

var footage = flag.String("video", "", "the `file` that the cameras play (default: a synthetic crowd)")

const (
	clipLength = 4 * time.Second
	frameStep  = time.Second / video.DefaultRate
	// framesPerWindow is the default hop.
	framesPerWindow = 5
)

// cameras is a load: so many cameras, which all play one clip at 15 fps.
type cameras struct {
	count int
	clip  *testcam.Clip
}

// interfaces gives, for each way in, the sources of a pipeline, and what sends to it once it runs.
var interfaces = []struct {
	name  string
	codec video.Codec
	open  func(*testing.B, cameras) (sources string, send func(*graph.Running))
}{
	{"rtsp-h264", video.H264, overRTSP},
	{"rtsp-h265", video.H265, overRTSP},
	{"http-mjpeg", video.MJPEG, overHTTP},
	{"nats-jpeg", video.MJPEG, overNATS(false)},
	{"nats-raw", video.MJPEG, overNATS(true)},
	{"go-api", video.MJPEG, overGo},
}

// BenchmarkLiveFrame gives the CPU time of one analysed frame. It includes the decoders and, as they share the
// process, the senders and the NATS server. A load that the machine does not hold shows as fewer than 15 fps.
func BenchmarkLiveFrame(b *testing.B) {
	path := *footage
	if path == "" {
		path = filepath.Join(b.TempDir(), "crowd.mp4")
		if err := synthetic.Crowd(2, clipLength).WriteVideo(b.Context(), path); err != nil {
			b.Fatal(err)
		}
	}
	clips := map[testcam.Encoding]*testcam.Clip{}
	for _, load := range []struct{ width, height, count int }{
		{160, 120, 1}, {160, 120, 10}, {160, 120, 100}, {320, 240, 10}, {640, 360, 10}, {1280, 720, 4}, {1920, 1080, 4}, {3840, 2160, 1},
	} {
		for _, in := range interfaces {
			b.Run(fmt.Sprintf("%s/%dx%d/%d", in.name, load.width, load.height, load.count), func(b *testing.B) {
				e := testcam.Encoding{Path: path, Codec: in.codec, Width: load.width, Height: load.height, Length: clipLength}
				if clips[e] == nil {
					clips[e] = must(testcam.Encode(b.Context(), e))
				}
				sources, send := in.open(b, cameras{load.count, clips[e]})
				measureLive(b, load.count, sources, send)
			})
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func measureLive(b *testing.B, count int, sources string, send func(*graph.Running)) {
	p := must(streamrec.Parse("nats: {listen: '127.0.0.1:0'}\nlisten: 'off'\nsources:\n"+sources, graph.Options{Log: slog.New(slog.DiscardHandler)}))
	var windows atomic.Int64
	var warm sync.WaitGroup
	warm.Add(count)
	scored := map[string]int{}
	graph.Tap(p, func(s *stream.Scores) error {
		windows.Add(1)
		if scored[s.Camera]++; scored[s.Camera] == 12 {
			warm.Done()
		}
		return nil
	})
	ctx, stop := context.WithCancel(b.Context())
	running := must(p.Start(ctx))
	defer func() { stop(); <-running.Done() }()
	if send != nil {
		send(running)
	}
	warm.Wait()

	var before, after runtime.MemStats
	cpu, first := familyTime(), windows.Load()
	runtime.ReadMemStats(&before)
	for b.Loop() {
		time.Sleep(frameStep)
	}
	runtime.ReadMemStats(&after)
	frames, cpu := float64(framesPerWindow*(windows.Load()-first)), familyTime()-cpu
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cpu.Seconds()*1000/frames, "cpu-ms/frame")
	b.ReportMetric(float64(after.Mallocs-before.Mallocs)/frames, "allocs/frame")
	b.ReportMetric(frames/float64(count)/b.Elapsed().Seconds(), "fps")
}

// familyTime is the CPU time of this process and of its running children.
func familyTime() (total time.Duration) {
	for _, p := range must(procfs.AllProcs()) {
		if stat, _ := p.Stat(); p.PID == os.Getpid() || stat.PPID == os.Getpid() {
			threads, _ := procfs.AllThreads(p.PID)
			for _, thread := range threads {
				exact, _ := thread.Schedstat()
				total += time.Duration(exact.RunningNanoseconds)
			}
		}
	}
	return total
}

// each gives a source to each camera.
func (c cameras) each(settings func(i int) string) string {
	var sources strings.Builder
	for i := range c.count {
		fmt.Fprintf(&sources, "  camera%d: {%s}\n", i, settings(i))
	}
	return sources.String()
}

// play calls send with the clip's frame numbers, over and over at its pace, each camera at a phase of its own.
func (c cameras) play(ctx context.Context, camera int, send func(frame int)) {
	time.Sleep(frameStep * time.Duration(camera) / time.Duration(c.count))
	for i, tick := 0, time.Tick(frameStep); ctx.Err() == nil; i++ {
		send(i % len(c.clip.Packets))
		<-tick
	}
}

func (c cameras) frames() (frames []*stream.Frame) {
	for _, p := range c.clip.Packets {
		f, _ := luma.Decode(p.Data, 0)
		frames = append(frames, f)
	}
	return frames
}

func overRTSP(b *testing.B, c cameras) (string, func(*graph.Running)) {
	server := must(testcam.Listen(testcam.Options{}))
	b.Cleanup(server.Close)
	return c.each(func(i int) string {
		time.Sleep(frameStep / time.Duration(c.count))
		return fmt.Sprintf("type: rtsp, url: '%s'", must(server.Add(fmt.Sprint(i), c.clip)).URL)
	}), nil
}

func overHTTP(b *testing.B, c cameras) (string, func(*graph.Running)) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=b")
		c.play(r.Context(), len(r.URL.Path)-1, func(frame int) {
			_, _ = w.Write(c.clip.Packets[frame].Data)
			w.(http.Flusher).Flush()
		})
	}))
	b.Cleanup(server.Close)
	return c.each(func(i int) string {
		return fmt.Sprintf("type: mjpeg, url: '%s/%s'", server.URL, strings.Repeat("i", i))
	}), nil
}

func overNATS(raw bool) func(*testing.B, cameras) (string, func(*graph.Running)) {
	return func(b *testing.B, c cameras) (string, func(*graph.Running)) {
		return "  nats:\n", func(running *graph.Running) {
			conn, frames := must(nats.Connect(running.NATSURL)), c.frames()
			var sending sync.WaitGroup
			b.Cleanup(func() { sending.Wait(); conn.Close() })
			if raw && int64(len(frames[0].Pix)) > conn.MaxPayload() {
				b.Skip("a raw frame is over the server's max_payload")
			}
			for i := range c.count {
				msg := nats.NewMsg(stream.FramesSubject(fmt.Sprint(i)))
				if raw {
					msg.Header.Set(framemsg.HeaderSize, fmt.Sprintf("%dx%d", frames[0].Width, frames[0].Height))
				}
				sending.Go(func() {
					c.play(b.Context(), i, func(frame int) {
						if msg.Data = c.clip.Packets[frame].Data; raw {
							msg.Data = frames[frame].Pix
						}
						_ = conn.PublishMsg(msg) // a lost frame shows in the rate
					})
				})
			}
		}
	}
}

// pushed is what the source of overGo plays.
var pushed struct {
	cameras
	pictures []*stream.Frame
}

type pushSettings struct {
	Number int `yaml:"number" doc:"Sets the camera's phase."`
}

func init() {
	graph.Register(graph.Source[pushSettings]{
		Type: "push", Doc: "Pushes frames from memory.", Live: func(pushSettings) bool { return true },
		New: func(s pushSettings, feed *graph.Feed) (func(context.Context) error, error) {
			lane, err := feed.Open(feed.Name)
			return func(ctx context.Context) error {
				var offset time.Duration
				pushed.play(ctx, s.Number, func(frame int) {
					picture := pushed.pictures[frame]
					offset += frameStep
					_ = lane.Push(&stream.Frame{Stamp: stream.Stamp{Offset: offset, Time: time.Now()}, Width: picture.Width, Height: picture.Height, Pix: picture.Pix})
				})
				return nil
			}, err
		},
	})
}

func overGo(_ *testing.B, c cameras) (string, func(*graph.Running)) {
	pushed.cameras, pushed.pictures = c, c.frames()
	return c.each(func(i int) string { return fmt.Sprint("type: push, number: ", i) }), nil
}
