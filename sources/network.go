package sources

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/camera"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// keyFramePatience is several times the longest distance between key frames that cameras offer.
const keyFramePatience = 2 * time.Minute

// networkSettings are what all cameras on the network have.
type networkSettings struct {
	URL         config.URL    `yaml:"url" doc:"The camera's address. It may hold a user and password." is:"required"`
	User        string        `yaml:"user" doc:"The user, in place of the one in url."`
	Password    config.Secret `yaml:"password" doc:"The password, in place of the one in url. Any character may appear in it."`
	Fingerprint string        `yaml:"fingerprint" doc:"The SHA-256 of the camera's TLS certificate, in hexadecimal, to trust a self-signed one."`
	Timeout     time.Duration `yaml:"timeout" doc:"How long the camera may send no picture before it is connected afresh." min:"100ms"`
}

var defaultNetwork = networkSettings{Timeout: 8 * time.Second}

// claim takes an INPUT that has one of the schemes.
func (s *networkSettings) claim(input string, schemes []string) bool {
	s.URL = config.URL(input)
	scheme, _, isURL := strings.Cut(input, "://")
	return isURL && slices.Contains(schemes, strings.ToLower(scheme))
}

func (s networkSettings) address(schemes []string) (camera.Address, error) {
	a, err := camera.ParseAddress(s.URL.Reveal(), schemes)
	if err != nil {
		return a, config.Invalid("url", "%v", err)
	}
	if err := a.SetLogin(s.User, s.Password.Reveal()); err != nil {
		return a, config.Invalid("password", "%v", err)
	}
	if err := a.SetFingerprint(s.Fingerprint); err != nil {
		return a, config.Invalid("fingerprint", "%v", err)
	}
	a.Timeout = s.Timeout
	return a, nil
}

// watchCamera returns the function that delivers a network camera's frames for ever.
func watchCamera(feed *graph.Feed, a camera.Address, dial func(context.Context) (camera.Conn, error)) func(context.Context) error {
	return func(ctx context.Context) error {
		lane, err := feed.Open(feed.Name)
		if err != nil {
			return err
		}
		var offsets resumedOffsets
		return keepConnected(ctx, lane, func(ctx context.Context) error {
			offsets.restart()
			return a.Hide(decodeCamera(ctx, lane, a.Timeout, dial, func(f *stream.Frame) error {
				offsets.place(f)
				return lane.Push(f)
			}))
		})
	}
}

// decodeCamera makes one connection, and lends its frames to push until something fails.
func decodeCamera(ctx context.Context, lane *graph.Lane, timeout time.Duration,
	dial func(context.Context) (camera.Conn, error), push func(*stream.Frame) error,
) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watchdog := time.AfterFunc(timeout, func() { stop(fmt.Errorf("no picture from the camera for %v", timeout)) })
	defer watchdog.Stop()

	conn, err := dial(ctx)
	if err != nil {
		stop(err)
		return context.Cause(ctx)
	}
	defer conn.Close()
	// The decoder's start is not the camera's silence.
	watchdog.Stop()
	decoder, err := video.NewDecoder(ctx, conn.Codec(), wanted(lane))
	if err != nil {
		return err
	}
	defer decoder.Close()
	watchdog.Reset(timeout)

	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() {
		stop(pump(decoder.Read, func(f *stream.Frame) error {
			watchdog.Reset(timeout)
			return push(f)
		}))
	})
	lastKey := time.Now()
	stop(conn.Play(func(p video.Packet) {
		if p.Key {
			lastKey = time.Now()
		}
		lane.Show(video.Arrived{Packet: p, Codec: conn.Codec()})
		outcome := decoder.Write(p, lane.Shedding())
		if outcome == video.Shed {
			lane.Drop(graph.DropOverload, 1)
		}
		// A packet that we leave out is as good a sign of life as a frame.
		if outcome != video.Queued && time.Since(lastKey) < keyFramePatience {
			watchdog.Reset(timeout)
		}
	}))
	return context.Cause(ctx)
}
