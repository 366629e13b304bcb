package cv

import (
	"image"
	"slices"
	"time"
)

// The helper reads requests from one file descriptor and replies on another.
// Standard output would not do, because OpenCV's backends print to it.
const (
	RequestFD = 3
	ReplyFD   = 4
)

// Service is the name under which the helper offers its methods. Its number
// changes with the messages, so that programs of two releases refuse each other.
const Service = "OpenCV2"

// Picture is Height rows of Width grey pixels.
type Picture struct {
	Width, Height int
	Pix           []byte
}

// Farneback holds the arguments of OpenCV's calcOpticalFlowFarneback.
type Farneback struct {
	PyramidScale                      float64
	Levels, Window, Iterations, PolyN int
	PolySigma                         float64
}

// BaselineFarneback is the flow against which streamrec states its speed.
var BaselineFarneback = Farneback{PyramidScale: 0.5, Levels: 3, Window: 10, Iterations: 2, PolyN: 7, PolySigma: 1.5}

// FlowRequest asks for the flow from one picture to the next.
type FlowRequest struct {
	Farneback
	From, To Picture
	// TimeOnly leaves the field out of the reply.
	TimeOnly bool
}

// FlowReply answers a FlowRequest.
type FlowReply struct {
	// Field holds x and y for each pixel, as float32 in the machine's byte order.
	Field []byte
	// CPU is the time spent inside OpenCV's function.
	CPU time.Duration
}

// Device names a capture device and the mode to ask of it. Zero values leave the driver's choice.
type Device struct {
	// Path is a Video4Linux device, or a named pipe that carries a video stream.
	Path          string
	Width, Height int
	Rate          float64
}

// PyramidRequest brings a video's next picture.
type PyramidRequest struct {
	// Farneback's Levels is not used: Sizes, from large to small, takes its place.
	Farneback
	Sizes   []image.Point
	Picture Picture
	// First says that the picture does not follow the one before.
	First bool
}

// Level holds, at one size, the picture before a PyramidRequest's and the flow from it, as in FlowReply.
type Level struct{ Pix, Field []byte }

// Match is one point's x and y in two pictures.
type Match struct{ From, To [2]float32 }

// HomographyRequest asks for the homography that most matches fit, to within Tolerance pixels.
type HomographyRequest struct {
	Matches   []Match
	Tolerance float64
}

// HomographyReply answers a HomographyRequest. Inliers is zero where there is no solution.
type HomographyReply struct {
	Matrix  [9]float32 // row by row
	Inliers int
}

// NetRequest asks to load a network, and names the layers that it is to give.
type NetRequest struct {
	ONNX   []byte
	Layers []string
}

// ForwardRequest asks for a loaded network's layers.
type ForwardRequest struct {
	Net   int
	Input Blob
	// Size, unless it is zero, is what the input is resized to.
	Size image.Point
}

// Blob holds Channels planes of float32, in the machine's byte order.
type Blob struct {
	Channels, Height, Width int
	Data                    []byte
}

// Shape gives the blob a size, in its own memory if that is enough. Its values are then arbitrary.
func (b *Blob) Shape(channels, height, width int) {
	size := 4 * channels * height * width
	*b = Blob{channels, height, width, slices.Grow(b.Data[:0], size)[:size]}
}
