package monitor

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"slices"
	"time"

	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/scene"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// Footage that waits to be stored is bounded in number and in bytes.
const (
	maxJobs   = 256
	maxQueued = 512 << 20
	// jobPatience bounds the encoding and storing of one file.
	jobPatience = 5 * time.Minute
)

var (
	errStopped   = errors.New("streamrec was stopped before it was ready")
	errBacklog   = errors.New("too much footage waits to be stored")
	errNoMasks   = errors.New("the masks are not yet read from JetStream, so no picture is shown or stored")
	errNoFootage = errors.New("the camera has sent no pictures to keep; watch it for a few seconds first")
)

// job is a snapshot or a clip on its way to the archive.
type job struct {
	archive.Footage
	bytes  int
	encode func(context.Context) ([]byte, error)
	// done, if set, is told the outcome.
	done func(error)
}

func (m *Monitor) snapshot(camera, id string, p picture) {
	m.enqueue(m.snapshots, job{
		Footage: archive.Footage{Name: id + archive.SnapshotSuffix, Camera: camera, Start: p.time, End: p.time},
		bytes:   len(p.Pix),
		encode:  func(context.Context) ([]byte, error) { return m.jpeg(camera, p) },
	})
}

func (m *Monitor) clip(t *take, done func(error)) {
	if len(t.shots) < 2 {
		m.conclude(job{Footage: archive.Footage{Camera: t.camera}, done: done}, errNoFootage)
		return
	}
	first, last := t.shots[0], t.shots[len(t.shots)-1]
	m.enqueue(m.clips, job{
		Footage: archive.Footage{
			Name: t.id + archive.ClipSuffix, Camera: t.camera, Start: first.arrived, End: last.arrived,
			From: max(t.from-first.position, 0).Seconds(), To: (min(t.to, last.position) - first.position).Seconds(),
		},
		bytes: t.bytes, done: done,
		encode: func(ctx context.Context) ([]byte, error) {
			drawn, err := m.drawnMasks(t.camera)
			if err != nil {
				return nil, err
			}
			clip := video.Clip{Codec: t.codec, Width: t.width, Height: t.height, Cover: cover(slices.Concat(t.masks, drawn))}
			for _, s := range t.shots {
				clip.Packets = append(clip.Packets, s.Packet)
			}
			return clip.MP4(ctx)
		},
	})
}

// enqueue never waits.
func (m *Monitor) enqueue(queue chan<- job, j job) {
	if m.queued.Add(int64(j.bytes)) <= maxQueued {
		select {
		case queue <- j:
			return
		default:
		}
	}
	m.queued.Add(-int64(j.bytes))
	m.conclude(j, errBacklog)
}

func (m *Monitor) work(ctx context.Context, queue <-chan job) {
	for {
		select {
		case j := <-queue:
			m.conclude(j, m.store(ctx, j))
			m.queued.Add(-int64(j.bytes))
		case <-m.closing:
			if len(queue) == 0 {
				return
			}
		}
	}
}

func (m *Monitor) store(ctx context.Context, j job) error {
	ctx, cancel := context.WithTimeout(ctx, jobPatience)
	defer cancel()
	// Asking first saves the work of encoding.
	if err := m.archive.CheckRoom(ctx, 0); err != nil {
		return err
	}
	data, err := j.encode(ctx)
	if err != nil {
		return err
	}
	return m.archive.PutFootage(ctx, j.Footage, data)
}

func (m *Monitor) conclude(j job, err error) {
	switch {
	case j.done != nil:
		j.done(err)
	case err != nil:
		m.trouble.Store(new("footage was not stored: " + err.Error()))
		m.seldom.Do(func() { m.log.Error("footage was not stored", "camera", j.Camera, "error", err) })
	default:
		m.trouble.Store(nil)
	}
}

// Trouble says why the last footage was not stored, or is empty.
func (m *Monitor) Trouble() string {
	if trouble := m.trouble.Load(); trouble != nil {
		return *trouble
	}
	return ""
}

// drawnMasks are applied as a picture leaves, which covers those taken before the stages had them.
func (m *Monitor) drawnMasks(camera string) ([]stream.Polygon, error) {
	drawings := m.drawings.Load()
	if drawings == nil {
		return nil, errNoMasks
	}
	return (*drawings)[camera].Masks, nil
}

// picture is a copy of an analysed frame, which has the pipeline's masks already.
type picture struct {
	*image.Gray
	time time.Time
}

func (c *camera) picture() picture {
	f := c.frame
	return picture{&image.Gray{Pix: slices.Clone(f.Pix), Stride: f.Width, Rect: image.Rect(0, 0, f.Width, f.Height)}, f.Time}
}

func (m *Monitor) jpeg(camera string, p picture) ([]byte, error) {
	drawn, err := m.drawnMasks(camera)
	if err != nil {
		return nil, err
	}
	scene.NewMask(drawn, p.Rect.Dx(), p.Rect.Dy()).Paint(p.Pix)
	var file bytes.Buffer
	err = jpeg.Encode(&file, p.Gray, &jpeg.Options{Quality: 80})
	return file.Bytes(), err
}

// cover returns a clear picture with the masks in grey, or nil if there are none.
func cover(masks []stream.Polygon) image.Image {
	if len(masks) == 0 {
		return nil
	}
	const width, height = 1280, 720
	picture := image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{color.Transparent, color.Gray{Y: 128}})
	for _, run := range scene.NewMask(masks, width, height) {
		for i := run[0]; i < run[1]; i++ {
			picture.Pix[i] = 1
		}
	}
	return picture
}
