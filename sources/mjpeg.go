package sources

import (
	"context"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/camera"
)

var httpSchemes = []string{"http", "https"}

func init() {
	graph.Register(graph.Source[networkSettings]{
		Type:     "mjpeg",
		Doc:      "Watches a camera that streams JPEG images over HTTP or HTTPS.",
		Defaults: defaultNetwork,
		Check: func(s networkSettings) error {
			_, err := s.address(httpSchemes)
			return err
		},
		Input: func(input string, s *networkSettings) bool { return s.claim(input, httpSchemes) },
		Live:  func(networkSettings) bool { return true },
		New: func(s networkSettings, feed *graph.Feed) (func(context.Context) error, error) {
			a, err := s.address(httpSchemes)
			return watchCamera(feed, a, func(ctx context.Context) (camera.Conn, error) {
				return camera.DialMJPEG(ctx, a)
			}), err
		},
	})
}
