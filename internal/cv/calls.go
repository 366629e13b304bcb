package cv

import (
	"context"
	"time"
	"unsafe"
)

// Flow returns Farnebäck's dense flow: x then y, in pixels, for each pixel of from.
func (h *Helper) Flow(ctx context.Context, from, to Picture, args Farneback) ([]float32, error) {
	var reply FlowReply
	if err := h.call(ctx, "Flow", FlowRequest{Farneback: args, From: from, To: to}, &reply); err != nil {
		return nil, err
	}
	return Floats(reply.Field), nil
}

// Floats views bytes from the helper as the float32 that they hold.
func Floats(b []byte) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/4)
}

// Pyramid fills levels, reusing their memory, with the flow that leads to a video's next picture.
// A first picture leaves them empty.
func (h *Helper) Pyramid(ctx context.Context, r PyramidRequest, levels *[]Level) error {
	return h.call(ctx, "Pyramid", r, levels)
}

// Homography fits one to matches by RANSAC.
func (h *Helper) Homography(ctx context.Context, r HomographyRequest) (reply HomographyReply, err error) {
	err = h.call(ctx, "Homography", r, &reply)
	return reply, err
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

// LoadNet loads a network, and returns its number.
func (h *Helper) LoadNet(ctx context.Context, r NetRequest) (net int, err error) {
	err = h.call(ctx, "LoadNet", r, &net)
	return net, err
}

// Forward runs a network, and returns a feature map for each of its chosen layers.
func (h *Helper) Forward(ctx context.Context, r ForwardRequest) (maps []Blob, err error) {
	err = h.call(ctx, "Forward", r, &maps)
	return maps, err
}
