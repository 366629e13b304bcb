package stream

import (
	"encoding/json"
	"strconv"
	"time"
)

// Event is one message about a detected action. Its JSON form is public: see docs/events.md.
type Event struct {
	// ID is shared by an action's start, updates and end, and Seq counts them from 0.
	ID     string    `json:"id"`
	Seq    int       `json:"seq"`
	Type   EventType `json:"type"`
	Camera string    `json:"camera"`
	Label  string    `json:"label"`
	Score  float32   `json:"score"`
	Start  time.Time `json:"start"`
	// End is nil until the action ends.
	End *time.Time `json:"end"`
	// Offset is in seconds of media time.
	Offset float64  `json:"offset"`
	Box    Box      `json:"box"`
	Zones  []string `json:"zones"`
	Model  string   `json:"model"`
	// Reason is set on an end.
	Reason Reason `json:"reason,omitempty"`
	// Still says, on an end, whether nothing moved in Box afterwards. It is nil
	// where the video stopped too soon to tell.
	Still *bool `json:"still,omitempty"`
	// Late marks a message that had to wait, and so may be no news.
	Late bool `json:"late,omitempty"`
	// Test marks an event that was sent by hand, and shows no action.
	Test bool `json:"test,omitempty"`
	// Worker and Epoch are set in a cluster. A camera's epoch rises each time it changes hands.
	Worker string `json:"worker,omitempty"`
	Epoch  uint64 `json:"epoch,omitempty"`
	// Onset is the media time of Start. It stays within the process.
	Onset time.Duration `json:"-"`
}

// MessageID is the same for all copies of a message, and for no other.
func (e *Event) MessageID() string { return Escape(e.ID) + "." + strconv.Itoa(e.Seq) }

// EventType is a message's place in the life of an action.
type EventType string

// The kinds of EventType.
const (
	EventStart  EventType = "start"
	EventUpdate EventType = "update"
	EventEnd    EventType = "end"
)

// Reason is why an event or a lane ended.
type Reason string

// The kinds of Reason. A lane ends for any but the first.
const (
	ReasonFinished    Reason = "finished"     // the action is over
	ReasonInterrupted Reason = "interrupted"  // the video had a Break, or the camera rests under overload
	ReasonStreamEnded Reason = "stream_ended" // the file or stream has no more frames
	ReasonOffline     Reason = "offline"      // the camera was lost
	ReasonStopped     Reason = "stopped"      // the process was told to stop
	ReasonReload      Reason = "reload"       // the camera's settings or model changed
	ReasonFailed      Reason = "failed"       // a stage or the source failed
	ReasonMoved       Reason = "moved"        // the worker gave the camera up, or lost touch with its cluster
	ReasonCrashed     Reason = "crashed"      // the process died, and this end was sent at its next start
)

// MarshalJSON writes times in UTC, and no zones as an empty list.
func (e Event) MarshalJSON() ([]byte, error) {
	type fields Event
	e.Start = e.Start.UTC()
	if e.End != nil {
		e.End = new(e.End.UTC())
	}
	if e.Zones == nil {
		e.Zones = []string{}
	}
	return json.Marshal(fields(e))
}
