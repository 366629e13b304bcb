package stream

import "time"

// Status says whether a camera is being watched. Its JSON form is public: see docs/events.md.
type Status struct {
	Camera string `json:"camera"`
	State  State  `json:"state"`
	// Cause explains an Offline or Failed state.
	Cause string `json:"cause,omitempty"`
	// Since is when State last changed, and Time is when this status was made.
	Since time.Time `json:"since"`
	Time  time.Time `json:"time"`
	// LastScored is nil until the camera's first window has been scored.
	LastScored *time.Time `json:"last_scored"`
	Model      string     `json:"model"`
	// Worker and Epoch are set in a cluster, as in an Event.
	Worker string `json:"worker,omitempty"`
	Epoch  uint64 `json:"epoch,omitempty"`
}

// State is a camera's health.
type State string

// The kinds of State.
const (
	Online   State = "online"
	Offline  State = "offline"  // no frames arrive
	Frozen   State = "frozen"   // frames arrive, but the picture is stuck
	Covered  State = "covered"  // the picture shows nothing
	Degraded State = "degraded" // stretches are shed under overload
	Failed   State = "failed"   // a stage failed, and the lane waits to start again
)
