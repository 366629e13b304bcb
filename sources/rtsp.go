package sources

import (
	"context"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/camera"
)

type rtspSettings struct {
	Network   networkSettings `yaml:",inline"`
	Transport string          `yaml:"transport" doc:"How the video travels. UDP loses packets on a busy network, and does not cross most firewalls." enum:"tcp,udp"`
}

var rtspSchemes = []string{"rtsp", "rtsps"}

func init() {
	graph.Register(graph.Source[rtspSettings]{
		Type:     "rtsp",
		Doc:      "Watches an RTSP or RTSPS camera that sends H.264, H.265 or MJPEG.",
		Defaults: rtspSettings{Network: defaultNetwork, Transport: "tcp"},
		Check: func(s rtspSettings) error {
			_, err := s.Network.address(rtspSchemes)
			return err
		},
		Input: func(input string, s *rtspSettings) bool { return s.Network.claim(input, rtspSchemes) },
		Live:  func(rtspSettings) bool { return true },
		New: func(s rtspSettings, feed *graph.Feed) (func(context.Context) error, error) {
			a, err := s.Network.address(rtspSchemes)
			return watchCamera(feed, a, func(ctx context.Context) (camera.Conn, error) {
				return camera.DialRTSP(ctx, a, s.Transport == "udp")
			}), err
		},
	})
}
