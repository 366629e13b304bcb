package stream

import "time"

// Stamp says where and when a value comes from.
type Stamp struct {
	Camera string
	// Offset is the media time since the camera's first frame. It never goes back.
	Offset time.Duration
	// Time is this machine's clock at Offset.
	Time time.Time
	// Break is set on the first value that does not continue the ones before it.
	Break Break
}

// Break is why a camera's video does not continue. Stages forget what they
// hold when they see one, and pass it on with their next value.
type Break string

// The kinds of Break.
const (
	Continuous Break = ""
	Gap        Break = "gap"     // frames are missing, or the camera's clock jumped
	Resized    Break = "resized" // the camera changed its frame size
	Cut        Break = "cut"     // the whole picture changed at once
	Shed       Break = "shed"    // a stretch was dropped under overload
)

// Box is x, y, width and height, as fractions of the frame.
type Box [4]float32
