// Package testcam is an RTSP server with cameras that misbehave on request, for
// tests, soak runs and benchmarks. Video is encoded and cut into packets once,
// so that a camera costs little more than its writes.
package testcam

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph264"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph265"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtpmjpeg"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/pion/rtp"

	"github.com/streamrec/streamrec/internal/camera"
	"github.com/streamrec/streamrec/internal/video"
)

// Encoding says what a camera sends. Zero fields are H.264 at 320×240 and 15 fps, with a key frame a second.
type Encoding struct {
	// Path is a video file. Empty is two seconds of a moving test pattern.
	Path                string
	Codec               video.Codec
	Width, Height, Rate int
	// KeyEvery is the number of frames from one key frame to the next.
	KeyEvery int
	// Length, if set, is the most of the video to use.
	Length time.Duration
}

// Clip is encoded video, which any number of cameras can play at once.
type Clip struct {
	Codec video.Codec
	// Packets holds the pictures, for feeding a decoder directly.
	Packets []video.Packet

	step   time.Duration
	frames [][]*rtp.Packet
}

// Length is how long the clip takes to play once.
func (c *Clip) Length() time.Duration { return time.Duration(len(c.frames)) * c.step }

// encoders holds ffmpeg's arguments for each codec. As cameras do, they repeat
// the parameter sets at each key frame, and use no B-frames.
var encoders = map[video.Codec]string{
	video.H264:  "-c:v libx264 -preset veryfast -pix_fmt yuv420p -x264-params aud=1:bframes=0:scenecut=0",
	video.H265:  "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -x265-params aud=1:bframes=0:scenecut=0:open-gop=0:repeat-headers=1:log-level=none",
	video.MJPEG: "-c:v mjpeg -q:v 4 -pix_fmt yuvj420p -huffman default -force_duplicated_matrix 1",
}

// delimiters start each access unit.
var delimiters = map[video.Codec][]byte{video.H264: {0, 0, 0, 1, 0x09}, video.H265: {0, 0, 0, 1, 0x46, 0x01}}

// Encode makes a clip with ffmpeg.
func Encode(ctx context.Context, e Encoding) (*Clip, error) {
	e.Codec, e.Rate = cmp.Or(e.Codec, video.H264), cmp.Or(e.Rate, video.DefaultRate)
	e.Width, e.Height, e.KeyEvery = cmp.Or(e.Width, 320), cmp.Or(e.Height, 240), cmp.Or(e.KeyEvery, e.Rate)
	input := []string{"-i", "file:" + e.Path}
	if e.Path == "" {
		input = []string{"-f", "lavfi", "-i", fmt.Sprintf("testsrc2=d=2:r=%d", e.Rate)}
	}
	if e.Length > 0 {
		input = append(input, "-t", fmt.Sprint(e.Length.Seconds()))
	}
	output := fmt.Sprintf("-an -vf fps=%d,scale=%d:%d,setsar=1 -g %d %s -f %s -", e.Rate, e.Width, e.Height, e.KeyEvery, encoders[e.Codec], e.Codec)
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "ffmpeg", slices.Concat([]string{"-nostdin", "-v", "error"}, input, strings.Fields(output))...)
	cmd.Stderr = &complaints
	data, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("encoding a test clip: %w: %s", err, &complaints)
	}

	c := &Clip{Codec: e.Codec, step: time.Second / time.Duration(e.Rate)}
	packetize, err := newPacketizer(e.Codec)
	if err != nil {
		return nil, err
	}
	for i, picture := range split(e.Codec, data) {
		packets, err := packetize(picture)
		if err != nil {
			return nil, err
		}
		c.frames = append(c.frames, packets)
		c.Packets = append(c.Packets, video.Packet{Data: picture, Clock: time.Duration(i) * c.step, Key: e.Codec == video.MJPEG || i%e.KeyEvery == 0})
	}
	if len(c.frames) == 0 {
		return nil, errors.New("encoding a test clip: no frames")
	}
	return c, nil
}

func split(codec video.Codec, data []byte) (pictures [][]byte) {
	if codec == video.MJPEG {
		images := camera.NewJPEGScanner(bytes.NewReader(data))
		for image, err := images.Next(); err == nil; image, err = images.Next() {
			pictures = append(pictures, image)
		}
		return pictures
	}
	for _, rest := range bytes.Split(data, delimiters[codec])[1:] {
		pictures = append(pictures, slices.Concat(delimiters[codec], rest))
	}
	return pictures
}

const payloadType = 96

func newFormat(codec video.Codec) format.Format {
	switch codec {
	case video.H264:
		return &format.H264{PayloadTyp: payloadType, PacketizationMode: 1}
	case video.H265:
		return &format.H265{PayloadTyp: payloadType}
	}
	return &format.MJPEG{}
}

func newPacketizer(codec video.Codec) (func(picture []byte) ([]*rtp.Packet, error), error) {
	var encode func([][]byte) ([]*rtp.Packet, error)
	var err error
	switch codec {
	case video.H264:
		e := &rtph264.Encoder{PayloadType: payloadType, PacketizationMode: 1}
		encode, err = e.Encode, e.Init()
	case video.H265:
		e := &rtph265.Encoder{PayloadType: payloadType}
		encode, err = e.Encode, e.Init()
	default:
		e := &rtpmjpeg.Encoder{}
		return e.Encode, e.Init()
	}
	return func(picture []byte) ([]*rtp.Packet, error) {
		var nalus h264.AnnexB
		if err := nalus.Unmarshal(picture); err != nil {
			return nil, err
		}
		return encode(nalus)
	}, err
}
