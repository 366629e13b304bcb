package framemsg_test

import (
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

func TestAFrameThatGetsNoAnswerIsSentAgain(t *testing.T) {
	t.Parallel()
	conn, err := nats.Connect(testnats.Start(t).URL.Reveal())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	silent := true
	if _, err := conn.Subscribe(stream.FramesSubject("a"), func(msg *nats.Msg) {
		if !silent {
			_ = msg.Respond([]byte(framemsg.OutOfOrder))
		}
		silent = false
	}); err != nil {
		t.Fatal(err)
	}
	publisher := framemsg.Publisher{Conn: conn, Camera: "a", Raw: true, Confirm: true}
	frame := stream.NewFrame(16, 16)
	if err := publisher.Publish(t.Context(), frame); err != nil {
		t.Errorf("the copy of a frame that was taken in silence gave %v", err)
	}
	if err := publisher.Publish(t.Context(), frame); err == nil {
		t.Error("a first attempt that is out of order gave no error")
	}
}
