package bus

import (
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/config"
)

func TestTheClientOutlastsTheLibrarysDefaultAttempts(t *testing.T) {
	address := vacant(t)
	server := open(t, config.NATS{Listen: address}, "")
	client := open(t, config.NATS{URL: config.URL(address)}, "")
	client.Opts.ReconnectWait, client.Opts.ReconnectJitter = time.Millisecond, 0
	echoes, err := client.SubscribeSync("echo")
	if err != nil {
		t.Fatal(err)
	}
	_ = server.Close()

	// In the server's place, this hangs up on each attempt.
	stand, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer stand.Close()
	_ = stand.(*net.TCPListener).SetDeadline(time.Now().Add(time.Minute))
	for attempt := range 2 * nats.DefaultMaxReconnect {
		conn, err := stand.Accept()
		if err != nil {
			t.Fatalf("the client gave up after %d attempts: %v", attempt, err)
		}
		conn.Close()
	}
	stand.Close()

	open(t, config.NATS{Listen: address}, "")
	if err := client.Publish("echo", nil); err != nil {
		t.Fatal(err)
	}
	if _, err := echoes.NextMsg(time.Minute); err != nil {
		t.Error(err)
	}
}
