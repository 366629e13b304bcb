package framemsg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/stream"
)

const (
	// jpegQuality keeps block edges too faint to be tracked.
	jpegQuality = 90
	// answerTimeout is far longer than a receiver takes over a frame, even on a busy machine.
	answerTimeout = 30 * time.Second
	// assignTime is several times what a cluster takes to give a new camera to a worker.
	assignTime = 2 * time.Second
	// resendAfter ends the wait for a worker that stopped, or lost the camera, before it could answer.
	resendAfter = 5 * time.Second
)

// Unassigned is a cluster's answer to a frame that should be sent again in a moment.
const Unassigned = "no worker has this camera yet"

// OutOfOrder is the answer to a frame that the receiver has had, or has had a later one than.
const OutOfOrder = "a frame's " + HeaderTime + " is not after that of the frame before"

// Publisher sends one camera's frames.
type Publisher struct {
	Conn   *nats.Conn
	Camera string
	// Raw sends the pixels as they are, and not as JPEG.
	Raw bool
	// Confirm makes each message a request, which the receiver answers once it
	// has taken the frame. It then sheds none, however fast they come.
	Confirm bool

	encoded bytes.Buffer
}

// Publish sends f, with f.Time as its capture time.
func (p *Publisher) Publish(ctx context.Context, f *stream.Frame) error {
	msg := nats.NewMsg(stream.FramesSubject(p.Camera))
	msg.Header.Set(HeaderTime, f.Time.UTC().Format(time.RFC3339Nano))
	if f.Break != stream.Continuous {
		msg.Header.Set(HeaderBreak, string(f.Break))
	}
	if p.Raw {
		msg.Header.Set(HeaderSize, fmt.Sprintf("%dx%d", f.Width, f.Height))
		msg.Data = f.Pix
	} else {
		p.encoded.Reset()
		picture := &image.Gray{Pix: f.Pix, Stride: f.Width, Rect: image.Rect(0, 0, f.Width, f.Height)}
		if err := jpeg.Encode(&p.encoded, picture, &jpeg.Options{Quality: jpegQuality}); err != nil {
			return err
		}
		msg.Data = p.encoded.Bytes()
	}
	err := p.send(ctx, msg)
	if errors.Is(err, nats.ErrMaxPayload) {
		return fmt.Errorf("a frame of %d×%d takes %d bytes, but the server's max_payload is %d: %w",
			f.Width, f.Height, len(msg.Data), p.Conn.MaxPayload(), err)
	}
	return err
}

// End marks the end of the stream, and returns once the server has all that was sent.
func (p *Publisher) End(ctx context.Context) error {
	msg := nats.NewMsg(stream.FramesSubject(p.Camera))
	msg.Header.Set(HeaderEnd, "true")
	if err := p.send(ctx, msg); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if err := p.Conn.FlushWithContext(ctx); err != nil {
		return fmt.Errorf("the NATS server did not confirm the last frames: %w", err)
	}
	return nil
}

func (p *Publisher) send(ctx context.Context, msg *nats.Msg) error {
	if !p.Confirm {
		return p.Conn.PublishMsg(msg)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	attempts := 0
	answer, err := backoff.Retry(ctx, func() (*nats.Msg, error) {
		attempts++
		ctx, cancel := context.WithTimeout(ctx, resendAfter)
		defer cancel()
		answer, err := p.Conn.RequestMsgWithContext(ctx, msg)
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
		if err == nil && string(answer.Data) == Unassigned {
			return nil, errors.New(Unassigned)
		}
		return answer, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(assignTime)))
	switch {
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("nothing takes frames on %s; is \"streamrec run\" running? (%w)", msg.Subject, err)
	case err != nil:
		return err
	case attempts > 1 && string(answer.Data) == OutOfOrder:
		// As a camera moves, one worker can take a frame while another answers that none has it.
	case len(answer.Data) > 0:
		return fmt.Errorf("the receiver refused a frame: %.200q", answer.Data)
	}
	return nil
}
