package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// atLeastOnce is MQTT's quality of service 1.
const atLeastOnce = 1

// connection is one session with the broker. It is never repaired, only replaced.
type connection struct {
	client paho.Client
	socket net.Conn
	lost   chan struct{}
}

// dial leaves a will of "offline" on the topic, unless that is empty.
func dial(ctx context.Context, o Options, clientID, will string) (*connection, error) {
	open, port := new(net.Dialer).DialContext, "1883"
	if o.TLS != nil {
		open, port = (&tls.Dialer{Config: o.TLS}).DialContext, "8883"
	}
	address := net.JoinHostPort(o.URL.Hostname(), cmp.Or(o.URL.Port(), port))
	socket, err := open(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	// The library takes no context, but gives up when its socket closes.
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	c := &connection{socket: socket, lost: make(chan struct{})}
	password, _ := o.URL.User.Password()
	const version311 = 4
	options := paho.NewClientOptions().AddBroker(address).SetProtocolVersion(version311).SetAutoReconnect(false).
		SetClientID(clientID).SetUsername(o.URL.User.Username()).SetPassword(password).
		SetWriteTimeout(time.Second). // Publish blocks this long if the connection has just been lost
		SetCustomOpenConnectionFn(func(*url.URL, paho.ClientOptions) (net.Conn, error) { return socket, nil }).
		SetConnectionLostHandler(func(paho.Client, error) { close(c.lost) })
	if will != "" {
		options.SetWill(will, offline, atLeastOnce, true)
	}
	c.client = paho.NewClient(options)
	token := c.client.Connect()
	if token.Wait(); token.Error() != nil {
		_ = socket.Close()
		return nil, cmp.Or(context.Cause(ctx), token.Error())
	}
	return c, nil
}

// publish returns once the broker has acknowledged the message.
func (c *connection) publish(ctx context.Context, topic, payload string, retain bool) error {
	token := c.client.Publish(topic, atLeastOnce, retain, payload)
	select {
	case <-token.Done():
		return token.Error()
	case <-c.lost:
		return errors.New("the broker closed the connection")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// close says no goodbye, so that the broker publishes the will, and nothing waits for a broker that is stuck.
func (c *connection) close() {
	_ = c.socket.Close() // it may be closed already
	c.client.Disconnect(0)
}
