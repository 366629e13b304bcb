package cv

import (
	"context"
	"encoding/binary"
	"time"
)

// Flow returns Farnebäck's dense flow: x then y, in pixels, for each pixel of from.
func (h *Helper) Flow(ctx context.Context, from, to Picture, args Farneback) ([]float32, error) {
	var reply FlowReply
	if err := h.call(ctx, "Flow", FlowRequest{Farneback: args, From: from, To: to}, &reply); err != nil {
		return nil, err
	}
	field := make([]float32, 2*len(from.Pix))
	_, err := binary.Decode(reply.Field, binary.NativeEndian, field)
	return field, err
}

// TimeBaseline returns the CPU time of BaselineFarneback on two pictures, without the cost of sending them.
func (h *Helper) TimeBaseline(ctx context.Context, from, to Picture) (time.Duration, error) {
	var reply FlowReply
	err := h.call(ctx, "Flow", FlowRequest{Farneback: BaselineFarneback, From: from, To: to, TimeOnly: true}, &reply)
	return reply.CPU, err
}

// Open opens a capture device, in place of any that this helper had open.
func (h *Helper) Open(ctx context.Context, device Device) error {
	return h.call(ctx, "Open", device, &struct{}{})
}

// Read waits for the open device's next picture.
func (h *Helper) Read(ctx context.Context) (Picture, error) {
	var picture Picture
	err := h.call(ctx, "Read", struct{}{}, &picture)
	return picture, err
}
