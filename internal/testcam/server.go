package testcam

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/auth"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/liberrors"
)

// Options say how a server is reached. The zero value is plain RTSP over TCP, open to all.
type Options struct {
	User, Password string
	// Basic asks for basic authentication, and not digest.
	Basic bool
	// TLS, if set, makes it an RTSPS server.
	TLS *tls.Config
	// UDP offers that transport too.
	UDP bool
}

// Server serves cameras on a free loopback port.
type Server struct {
	options Options
	rtsp    *gortsplib.Server
	ctx     context.Context
	stop    context.CancelFunc
	playing sync.WaitGroup
	cameras sync.Map // of *Camera, by name
	refused atomic.Int64
}

// Listen starts a server with no cameras.
func Listen(o Options) (*Server, error) {
	s := &Server{options: o}
	// RTP needs two free ports in a row, which can only be found by trying.
	var err error
	for range 20 {
		if err = s.start(); err == nil {
			s.ctx, s.stop = context.WithCancel(context.Background())
			return s, nil
		}
	}
	return nil, err
}

func (s *Server) start() error {
	s.rtsp = &gortsplib.Server{
		Handler: handler{s}, RTSPAddress: "127.0.0.1:0", TLSConfig: s.options.TLS,
		WriteQueueSize: 1024, AuthMethods: []auth.VerifyMethod{auth.VerifyMethodDigestMD5},
	}
	if s.options.Basic {
		s.rtsp.AuthMethods[0] = auth.VerifyMethodBasic
	}
	if s.options.UDP {
		probe, err := net.ListenPacket("udp", s.rtsp.RTSPAddress)
		if err != nil {
			return err
		}
		port := probe.LocalAddr().(*net.UDPAddr).Port &^ 1
		probe.Close()
		s.rtsp.UDPRTPAddress, s.rtsp.UDPRTCPAddress = fmt.Sprint("127.0.0.1:", port), fmt.Sprint("127.0.0.1:", port+1)
	}
	return s.rtsp.Start()
}

// Refused counts the requests that came with a wrong login.
func (s *Server) Refused() int { return int(s.refused.Load()) }

// Close stops the server and its cameras.
func (s *Server) Close() {
	s.stop()
	s.playing.Wait()
	s.rtsp.Close()
}

// handler keeps gortsplib's callbacks out of the server's own methods.
type handler struct{ *Server }

func (h handler) OnDescribe(ctx *gortsplib.ServerHandlerOnDescribeCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return h.find(ctx.Conn, ctx.Request, ctx.Path)
}

func (h handler) OnSetup(ctx *gortsplib.ServerHandlerOnSetupCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return h.find(ctx.Conn, ctx.Request, ctx.Path)
}

func (h handler) OnPlay(ctx *gortsplib.ServerHandlerOnPlayCtx) (*base.Response, error) {
	if c, ok := h.cameras.Load(strings.TrimPrefix(ctx.Path, "/")); ok {
		c.(*Camera).markWatched()
	}
	return &base.Response{StatusCode: base.StatusOK}, nil
}

// OnStreamWriteError keeps a client that falls behind out of the log.
func (handler) OnStreamWriteError(*gortsplib.ServerHandlerOnStreamWriteErrorCtx) {}

func (h handler) find(conn *gortsplib.ServerConn, request *base.Request, path string) (*base.Response, *gortsplib.ServerStream, error) {
	if h.options.User != "" && !conn.VerifyCredentials(request, h.options.User, h.options.Password) {
		if len(request.Header["Authorization"]) > 0 {
			h.refused.Add(1)
		}
		return &base.Response{StatusCode: base.StatusUnauthorized}, nil, liberrors.ErrServerAuth{}
	}
	c, ok := h.cameras.Load(strings.TrimPrefix(path, "/"))
	if !ok {
		return &base.Response{StatusCode: base.StatusNotFound}, nil, nil
	}
	if stream := c.(*Camera).current(); stream != nil {
		return &base.Response{StatusCode: base.StatusOK}, stream, nil
	}
	return &base.Response{StatusCode: base.StatusServiceUnavailable}, nil, errors.New("the camera is down")
}
