package stages

import (
	"errors"
	"fmt"
	"time"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/flow"
	"github.com/streamrec/streamrec/internal/scene"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

type prepareSettings struct {
	Height       int              `yaml:"height" doc:"The height in pixels at which frames are analysed, a multiple of 16. The width follows, rounded to one." min:"32" max:"2160" is:"feature"`
	Rate         float64          `yaml:"rate" doc:"The top rate, in frames a second, at which video is analysed. At 15, 30 fps becomes 15, 25 becomes 12.5 and 10 stays." min:"2" max:"1000" is:"feature"`
	Masks        []stream.Polygon `yaml:"masks" doc:"Areas to ignore, as polygons of [x, y] points in fractions of the frame."`
	FrozenAfter  time.Duration    `yaml:"frozen_after" doc:"A camera whose picture stays exactly the same for this long is frozen. Keep it above the time between its key frames. 0s turns the check off." min:"0s"`
	CoveredAfter time.Duration    `yaml:"covered_after" doc:"A camera whose picture shows nothing for this long is covered. 0s turns the check off." min:"0s"`
}

var defaultPrepare = prepareSettings{
	Height: video.DefaultHeight, Rate: video.DefaultRate, FrozenAfter: 30 * time.Second, CoveredAfter: 5 * time.Second,
}

func init() {
	graph.Register(graph.Stage[prepareSettings, stream.Frame, stream.Frame]{
		Type:     "prepare",
		Doc:      "Brings frames to one height and rate, paints over masks, and notices scene cuts and frozen or covered cameras.",
		Defaults: defaultPrepare,
		Check:    prepareSettings.check,
		Want:     func(s prepareSettings) graph.Want { return graph.Want{Height: s.Height, Rate: s.Rate} },
		New:      newPrepare,
	})
}

func (s prepareSettings) check() error {
	var mistakes []error
	if s.Height%flow.Unit != 0 {
		mistakes = append(mistakes, config.Invalid("height", "height %d is not a multiple of %d", s.Height, flow.Unit))
	}
	for i, mask := range s.Masks {
		if err := mask.Check(); err != nil {
			mistakes = append(mistakes, config.Invalid(fmt.Sprint("masks.", i), "mask %d: %v", i+1, err))
		}
	}
	return errors.Join(mistakes...)
}

type prepareStage struct {
	prepareSettings
	report func(stream.State)

	size      [2]int
	limiter   video.Limiter
	scaler    video.Scaler
	mask      scene.Mask
	thumbnail scene.Thumbnail
	cuts      scene.Cuts
	health    *scene.Health
}

func newPrepare(s prepareSettings, env *graph.Env) (graph.Processor[stream.Frame, stream.Frame], error) {
	return &prepareStage{prepareSettings: s, report: env.Report, limiter: video.NewLimiter(s.Rate), health: graph.Kept[scene.Health](env)}, nil
}

func (p *prepareStage) Process(in *stream.Frame, emit func(*stream.Frame)) error {
	if in.Width <= 0 || in.Height <= 0 || len(in.Pix) != in.Width*in.Height {
		return fmt.Errorf("a frame of %d×%d has %d pixels", in.Width, in.Height, len(in.Pix))
	}
	stamp, width := in.Stamp, video.ScaledWidth(in.Width, in.Height, p.Height)
	if size := [2]int{in.Width, in.Height}; size != p.size {
		if p.size != [2]int{} {
			stamp.Break = stream.Resized
		}
		p.size, p.mask = size, scene.NewMask(p.Masks, width, p.Height)
	}
	if !p.limiter.Keep(stamp.Offset, stamp.Break != stream.Continuous) {
		return nil
	}

	p.thumbnail.Sample(in.Pix, in.Width, in.Height)
	if p.cuts.Next(&p.thumbnail) && stamp.Break == stream.Continuous {
		stamp.Break = stream.Cut
	}
	p.report(p.state(p.health.Next(&p.thumbnail, stamp.Offset)))

	fits := in.Width == width && in.Height == p.Height
	if fits && len(p.mask) == 0 && stamp.Break == in.Break {
		emit(in)
		return nil
	}
	out := stream.NewFrame(width, p.Height)
	defer out.Release()
	out.Stamp = stamp
	if fits {
		copy(out.Pix, in.Pix)
	} else {
		p.scaler.Scale(out, in)
	}
	p.mask.Paint(out.Pix)
	emit(out)
	return nil
}

func (p *prepareStage) state(stuck, blank time.Duration) stream.State {
	switch {
	case p.CoveredAfter > 0 && blank >= p.CoveredAfter:
		return stream.Covered
	case p.FrozenAfter > 0 && stuck >= p.FrozenAfter:
		return stream.Frozen
	}
	return stream.Online
}

func (*prepareStage) End(stream.Reason, func(*stream.Frame)) error { return nil }
