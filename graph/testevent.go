package graph

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/oklog/ulid/v2"

	"github.com/streamrec/streamrec/stream"
)

// queueGroup makes NATS hand a message to one of the workers.
const queueGroup = "streamrec"

// TestRequest is the JSON of a request on stream.TestSubject. Empty names are "test".
type TestRequest struct {
	Camera string `json:"camera"`
	Label  string `json:"label"`
}

// TestAnswer is the JSON that answers a TestRequest.
type TestAnswer struct {
	ID    string   `json:"id,omitempty"`
	Sinks []string `json:"sinks,omitempty"`
	Error string   `json:"error,omitempty"`
}

// answerTests subscribes for as long as the connection lasts.
func (r *Running) answerTests() {
	_, _ = r.nats.QueueSubscribe(stream.TestSubject, queueGroup, func(m *nats.Msg) { // only a closed connection fails
		var request TestRequest
		answer := TestAnswer{Error: "the request is not JSON with a camera and a label"}
		if len(m.Data) == 0 || json.Unmarshal(m.Data, &request) == nil {
			answer = r.SendTest(request)
		}
		text, _ := json.Marshal(answer) // strings cannot fail
		_ = m.Respond(text)             // the sender's own time-out covers a lost answer
	})
}

// SendTest gives the start and the end of an event marked as a test to every sink that takes events.
func (r *Running) SendTest(request TestRequest) TestAnswer {
	now := time.Now()
	start := stream.Event{
		ID: ulid.Make().String(), Type: stream.EventStart, Camera: cmp.Or(request.Camera, "test"), Label: cmp.Or(request.Label, "test"),
		Score: 1, Start: now, Box: stream.Box{0, 0, 1, 1}, Test: true,
	}
	if err := cmp.Or(checkCamera(start.Camera), checkName("label", start.Label)); err != nil {
		return TestAnswer{Error: err.Error()}
	}
	end := start
	end.Seq, end.Type, end.End, end.Reason = 1, stream.EventEnd, &now, stream.ReasonFinished
	answer, events := TestAnswer{ID: start.ID}, reflect.TypeFor[stream.Event]()
	for _, o := range r.wiring.Load().outlets {
		if o.node != nil && o.node.in == events {
			answer.Sinks = append(answer.Sinks, o.name)
		} else if o != r.tapped || !slices.Contains(r.tappedTypes, events) {
			continue
		}
		o.offer(&start, false)
		o.offer(&end, false)
	}
	return answer
}
