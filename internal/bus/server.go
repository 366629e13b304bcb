package bus

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/streamrec/streamrec/config"
)

// MaxMessage is the embedded server's payload limit in bytes. It fits a raw grey 4K frame.
const MaxMessage = 8 << 20

func serve(settings config.NATS, dataDir string, own config.Secret) (*server.Server, error) {
	if err := Check(settings); err != nil {
		return nil, err
	}
	listen := cmp.Or(settings.Listen, config.DefaultNATSListen)
	addr, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("embedded NATS: %w", err)
	}
	host, _, _ := net.SplitHostPort(listen)
	options := &server.Options{
		Host:          host,
		Port:          cmp.Or(addr.Port, server.RANDOM_PORT),
		Username:      settings.User,
		Password:      settings.Password.Reveal(),
		Authorization: settings.Token.Reveal(),
		MaxPayload:    MaxMessage,
		JetStream:     dataDir != "",
		StoreDir:      dataDir,
		// The default is to acknowledge first, and sync within two minutes.
		SyncAlways: true,
		// Each stream has its own limit. The default here is a share of the space
		// that is free at the start, so a filling disk would refuse the streams it holds.
		JetStreamMaxStore:  1 << 60,
		JetStreamMaxMemory: 256 << 20,
		NoSigs:             true,
	}
	if err := secure(options, settings, own); err != nil {
		return nil, err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("embedded NATS: %w", err)
	}
	fatal := make(fatalLog, 1)
	s.SetLogger(fatal, false, false)
	s.Start()
	select {
	case err = <-fatal:
	default:
		if s.ReadyForConnections(5 * time.Second) {
			return s, nil
		}
		err = errors.New("it did not start")
	}
	s.Shutdown()
	return nil, fmt.Errorf("embedded NATS on %s: %w (to use a running server, give its URL with --nats)", listen, err)
}

// fatalLog catches why the server cannot start, which it tells only its logger.
type fatalLog chan error

func (l fatalLog) Fatalf(format string, args ...any) {
	select {
	case l <- fmt.Errorf(format, args...):
	default:
	}
}

func (fatalLog) Noticef(string, ...any) {}
func (fatalLog) Warnf(string, ...any)   {}
func (fatalLog) Errorf(string, ...any)  {}
func (fatalLog) Debugf(string, ...any)  {}
func (fatalLog) Tracef(string, ...any)  {}
