package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/stages"
	"github.com/streamrec/streamrec/stream"
)

// subjectPrefix is followed by a camera's escaped name.
const subjectPrefix = "streamrec.page."

// ErrNoCamera means that no worker answered for a camera.
var ErrNoCamera = errors.New("no worker is analysing this camera")

// View is what a camera sees now.
type View struct {
	// Picture is a JPEG image. It is nil until a frame has come since the camera is watched.
	Picture []byte `json:"picture"`
	// Events are those that are open.
	Events []stream.Event `json:"events"`
	// Drawing holds the pipeline's masks and zones, and the drawn ones.
	Drawing stages.Drawing `json:"drawing"`
	overlay
}

type request struct {
	Detail bool
	// Save, if set, is the id under which to store the Last seconds.
	Save string
	Last time.Duration
}

type reply struct {
	View  View
	Error string
}

// Look returns a camera's view, and keeps it watched for a few seconds. With detail, that includes strokes and scores.
func Look(ctx context.Context, conn *nats.Conn, camera string, detail bool) (View, error) {
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	return ask(ctx, conn, camera, request{Detail: detail})
}

// Save stores the last seconds of a camera that records, or that is watched in detail, as the clip of an id.
func Save(ctx context.Context, conn *nats.Conn, camera, id string, last time.Duration) error {
	// Encoding may take long, so a quick request first shows that somebody is there.
	if _, err := Look(ctx, conn, camera, true); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, jobPatience)
	defer cancel()
	_, err := ask(ctx, conn, camera, request{Save: id, Last: last})
	return err
}

func ask(ctx context.Context, conn *nats.Conn, camera string, r request) (View, error) {
	text, err := json.Marshal(r)
	if err != nil {
		return View{}, err
	}
	msg, err := conn.RequestWithContext(ctx, subjectPrefix+stream.Escape(camera), text)
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders) {
		return View{}, ErrNoCamera
	} else if err != nil {
		return View{}, err
	}
	var answer reply
	if err = json.Unmarshal(msg.Data, &answer); err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer.View, err
}

// answer stays silent about the cameras of other workers.
func (m *Monitor) answer(msg *nats.Msg) {
	name, err := stream.Unescape(strings.TrimPrefix(msg.Subject, subjectPrefix))
	m.mu.Lock()
	c := m.cameras[name]
	m.mu.Unlock()
	var r request
	if c == nil || err != nil || json.Unmarshal(msg.Data, &r) != nil {
		return
	}
	respond := func(v View, err error) {
		answer := reply{View: v}
		if err != nil {
			answer = reply{Error: err.Error()}
		}
		if text, err := json.Marshal(answer); err == nil {
			_ = msg.Respond(text) // the page asks again
		}
	}
	if r.Save != "" {
		m.clip(c.recent(r.Save, r.Last), func(err error) { respond(View{}, err) })
		return
	}
	view, p := c.look(r.Detail)
	if p.Gray != nil {
		view.Picture, err = m.jpeg(name, p)
	}
	respond(view, err)
}

func (c *camera) look(detail bool) (View, picture) {
	c.mu.Lock()
	defer c.mu.Unlock()
	view := View{Events: slices.Clone(c.open), Drawing: c.drawing}
	if c.glanced = time.Now().Add(lease); detail {
		c.studied, view.overlay = c.glanced, c.overlay
	}
	if c.active.Store(true); c.frame == nil {
		return view, picture{}
	}
	return view, c.picture()
}

func (c *camera) recent(id string, last time.Duration) *take {
	c.mu.Lock()
	defer c.mu.Unlock()
	from := c.reel.last().position - last
	t := c.cut(id, from)
	t.from = from
	return t
}
