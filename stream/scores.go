package stream

import "time"

// Background is the label that raises no event.
const Background = "normal"

// Scores rates the window that ends at Offset. A camera yields one every hop,
// also while nothing moves.
type Scores struct {
	Stamp
	// Start is the media time at which the window begins.
	Start time.Duration
	// Model is the id of the model that scored the window, and Labels are its labels.
	Model  string
	Labels []string
	// Groups is empty where too little moves.
	Groups []GroupScores
}

// GroupScores rates one group of nearby moving people.
type GroupScores struct {
	// ID stays the same from hop to hop while the group lasts.
	ID int
	// Salience is how much of the group moves and for how long, with each part's weight applied.
	Salience float32
	// Scores holds each label's calibrated score, from 0 to 1. They sum to 1.
	Scores []float32
	// Boxes holds, for each label, the box around the motion parts that raise its score.
	Boxes []Box
}
