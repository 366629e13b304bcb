package bus

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/streamrec/streamrec/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const anyPort = "127.0.0.1:0"

var quiet = slog.New(slog.DiscardHandler)

func open(t *testing.T, settings config.NATS, dataDir string) *Bus {
	t.Helper()
	b, err := Open(settings, dataDir, quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

// vacant returns an address that this test held until just now.
func vacant(t *testing.T) string {
	t.Helper()
	l, err := net.Listen("tcp", anyPort)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

func TestOtherMachinesNeedACredential(t *testing.T) {
	for listen, allowed := range map[string]bool{
		"127.0.0.1:1": true, "[::1]:1": true, "localhost:1": true, ":1": false, "0.0.0.0:1": false, "[::]:1": false, "nvr:1": false,
	} {
		if err := Check(config.NATS{Listen: listen}); (err == nil) != allowed {
			t.Errorf("%s: %v", listen, err)
		}
		if err := Check(config.NATS{Listen: listen, Token: "t"}); err != nil {
			t.Errorf("%s with a token: %v", listen, err)
		}
	}
}

func TestTheEmbeddedServerDemandsItsCredential(t *testing.T) {
	const password = `p@ss#/:%[,`
	b := open(t, config.NATS{Listen: anyPort, User: "me", Password: password}, "")
	if !b.IsConnected() || !open(t, config.NATS{URL: config.URL(b.URL), User: "me", Password: password}, "").IsConnected() {
		t.Error("the right password was refused")
	}
	for _, login := range []string{"", "me:hunter2@", "me:hunter2/%[@"} {
		_, err := Dial(config.URL(strings.Replace(b.URL, "//", "//"+login, 1)), quiet)
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("login %q gave %v", login, err)
		}
	}
}

func TestATakenPortIsAnError(t *testing.T) {
	taken := strings.TrimPrefix(open(t, config.NATS{Listen: anyPort}, "").URL, "nats://")
	if _, err := Open(config.NATS{Listen: taken}, "", quiet); !strings.Contains(fmt.Sprint(err), "address already in use") {
		t.Errorf("got %v", err)
	}
}

func TestJetStreamKeepsItsDataInTheFolder(t *testing.T) {
	dir := t.TempDir()
	b := open(t, config.NATS{Listen: anyPort}, dir)
	if entries, err := os.ReadDir(dir); !b.server.JetStreamEnabled() || len(entries) == 0 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}

func TestMessagesWaitForAServerThatIsAway(t *testing.T) {
	address := vacant(t)
	client := open(t, config.NATS{URL: config.URL(address)}, "")
	if client.Opts.MaxReconnect >= 0 {
		t.Error("the client would give up")
	}
	echoes, err := client.SubscribeSync("echo")
	if err != nil {
		t.Fatal(err)
	}
	for _, when := range []string{"at the start", "later"} {
		if err := client.Publish("echo", []byte(when)); err != nil {
			t.Fatal(err)
		}
		server := open(t, config.NATS{Listen: address}, "")
		if m, err := echoes.NextMsg(time.Minute); err != nil || string(m.Data) != when {
			t.Fatalf("away %s: got %v, %v", when, m, err)
		}
		away := client.StatusChanged(nats.RECONNECTING)
		_ = server.Close()
		<-away
	}
	if err := client.Publish("echo", nil); err != nil {
		t.Fatal(err)
	}
	if err := client.Close(); !strings.Contains(fmt.Sprint(err), "the last messages are lost") {
		t.Errorf("closing with a message unsent gave %v", err)
	}
}
