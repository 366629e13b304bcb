// Package bus gives a process its one NATS connection, to an external server
// or to one that it embeds.
package bus

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/config"
)

// flushTimeout bounds the wait for a stalled server, so that stopping stays quick.
const flushTimeout = 400 * time.Millisecond

// Bus is a connection that reconnects for ever.
type Bus struct {
	*nats.Conn
	JetStream jetstream.JetStream
	// URL is the server's address, without credentials.
	URL    string
	server *server.Server
}

// Open connects to settings.URL, or else starts the embedded server, which
// keeps JetStream data in dataDir if that is given. An external server need not be up yet.
func Open(settings config.NATS, dataDir string, log *slog.Logger, options ...nats.Option) (*Bus, error) {
	b := &Bus{URL: settings.URL.String()}
	options = append(options, nats.RetryOnFailedConnect(true))
	var err error
	if settings.URL == "" {
		own := config.Secret(rand.Text())
		if b.server, err = serve(settings, dataDir, own); err != nil {
			return nil, err
		}
		b.URL = b.server.ClientURL()
		options = append(options, nats.InProcessServer(b.server))
		if hasUsers(settings) {
			options = append(options, nats.Token(own.Reveal()))
		}
		// Within the process there is no network, and so no TLS.
		settings.URL = config.URL("nats://" + b.server.Addr().String())
	}
	b.Conn, err = connect(settings, log, options)
	if err != nil {
		b.stopServer()
		return nil, err
	}
	b.JetStream, _ = jetstream.New(b.Conn) // only options can fail
	if !b.IsConnected() {
		log.Warn("NATS is unreachable; retrying", "url", b.URL)
	}
	return b, nil
}

// Dial is for commands that have nothing to do without a server: it fails if
// none answers now, and reconnects for ever afterwards. An empty url is $NATS_URL,
// which keeps a password out of the arguments, or else the embedded server of a
// local "streamrec run".
func Dial(url config.URL, log *slog.Logger) (*nats.Conn, error) {
	return DialWith(config.NATS{URL: url}, log)
}

// DialWith is Dial with a pipeline's settings. The environment supplies the files that they do not name.
func DialWith(s config.NATS, log *slog.Logger) (*nats.Conn, error) {
	s.URL = cmp.Or(s.URL, config.URL(os.Getenv("NATS_URL")), config.URL(s.Listen), "nats://"+config.DefaultNATSListen)
	for name, path := range map[string]*config.Path{"NATS_CREDS": &s.Creds, "NATS_CA": &s.TLS.CA, "NATS_CERT": &s.TLS.Cert, "NATS_KEY": &s.TLS.Key} {
		*path = cmp.Or(*path, config.Path(os.Getenv(name)))
	}
	return connect(s, log, nil)
}

func connect(settings config.NATS, log *slog.Logger, options []nats.Option) (*nats.Conn, error) {
	url := settings.URL
	login, err := credentials(settings)
	if err := cmp.Or(CheckURL(url), err); err != nil {
		return nil, err
	}
	log = log.With("url", url)
	seldom := rate.Sometimes{Interval: time.Minute}
	complain := func(err error) { seldom.Do(func() { log.Warn("NATS error", "error", err) }) }
	conn, err := nats.Connect(url.Reveal(), slices.Concat(login, []nats.Option{
		nats.Name("streamrec"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(time.Second),
		nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(5 * time.Second),
		nats.FlusherTimeout(time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("NATS is away; retrying", "error", err) }),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info("NATS is back") }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { complain(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { complain(err) }),
	}, options)...)
	if err != nil {
		return nil, fmt.Errorf("NATS at %s: %w", url, err)
	}
	return conn, nil
}

// Embedded says whether the server is this process's own.
func (b *Bus) Embedded() bool { return b.server != nil }

// Close sends what is buffered and stops the embedded server. It is an error
// if messages could not be sent.
func (b *Bus) Close() error {
	defer b.stopServer()
	defer b.Conn.Close()
	if waiting, _ := b.Buffered(); waiting == 0 && !b.IsConnected() {
		return nil
	}
	if err := b.FlushTimeout(flushTimeout); err != nil {
		return fmt.Errorf("NATS at %s does not answer, so the last messages are lost: %w", b.URL, err)
	}
	return nil
}

func (b *Bus) stopServer() {
	if b.server != nil {
		b.server.Shutdown()
		b.server.WaitForShutdown()
	}
}
