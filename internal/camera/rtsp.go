package camera

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/gortsplib/v5/pkg/liberrors"
	"github.com/pion/rtp"

	"github.com/streamrec/streamrec/internal/video"
)

// rtspConn is a session that is set up for one video track.
type rtspConn struct {
	client *gortsplib.Client
	unhook func() bool
	media  *description.Media
	format format.Format
	track  track
}

// DialRTSP sets up the camera's first video track that can be decoded.
func DialRTSP(ctx context.Context, a Address, udp bool) (Conn, error) {
	protocol := gortsplib.ProtocolTCP
	if udp {
		protocol = gortsplib.ProtocolUDP
	}
	client := &gortsplib.Client{
		Scheme: a.url.Scheme, Host: a.url.Host, Protocol: &protocol, UserAgent: "streamrec",
		// Left to itself the client shakes hands in its first write, which Close does not interrupt.
		DialTLSContext: (&tls.Dialer{Config: a.tlsConfig()}).DialContext,
		// The client counts silence in whole seconds, and must not give up before its caller does.
		ReadTimeout: a.Timeout + 2*time.Second, WriteTimeout: a.Timeout,
		// These would print to standard error. The decoder conceals what is missing.
		OnPacketsLost: func(uint64) {}, OnDecodeError: func(error) {}, OnTransportSwitch: func(error) {},
	}
	if err := client.Start(); err != nil {
		return nil, err
	}
	c := &rtspConn{client: client, unhook: context.AfterFunc(ctx, client.Close)}
	if err := c.setUp((*base.URL)(a.url)); err != nil {
		c.Close()
		return nil, explainRTSP(err)
	}
	return c, nil
}

func (c *rtspConn) setUp(u *base.URL) error {
	session, _, err := c.client.Describe(u)
	if err != nil {
		return err
	}
	var offered []string
	for _, c.media = range session.Medias {
		for _, c.format = range c.media.Formats {
			if c.track, err = newTrack(c.format); err != nil {
				return err
			}
			if c.track.codec != "" {
				_, err = c.client.Setup(session.BaseURL, c.media, 0, 0)
				return err
			}
			offered = append(offered, cmp.Or(c.format.RTPMap(), string(c.media.Type)))
		}
	}
	return fmt.Errorf("the camera offers %.200q, but no H.264, H.265 or MJPEG video", strings.Join(offered, ", "))
}

func (c *rtspConn) Codec() video.Codec { return c.track.codec }

func (c *rtspConn) Play(deliver func(video.Packet)) error {
	var (
		ticks int64
		last  uint32
	)
	rate := int64(c.format.ClockRate())
	c.client.OnPacketRTP(c.media, c.format, func(packet *rtp.Packet) {
		data, key := c.track.assemble(packet)
		if data == nil {
			return
		}
		// RTP's clock wraps around, and steps back between B-frames.
		ticks, last = ticks+int64(int32(packet.Timestamp-last)), packet.Timestamp
		clock := time.Duration(ticks/rate)*time.Second + time.Duration(ticks%rate)*time.Second/time.Duration(rate)
		deliver(video.Packet{Data: data, Clock: clock, Key: key})
	})
	if _, err := c.client.Play(nil); err != nil {
		return explainRTSP(err)
	}
	return explainRTSP(c.client.Wait())
}

func (c *rtspConn) Close() {
	c.unhook()
	c.client.Close()
}

func explainRTSP(err error) error {
	status, answered := errors.AsType[liberrors.ErrClientBadStatusCode](err)
	switch {
	case answered:
		return explainStatus(int(status.Code), base.StatusMessages[status.Code])
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errHungUp
	}
	return explainTLS(err)
}
