package alarms

import (
	"cmp"
	"slices"
	"time"
)

// An alarm counts for an action from Early before its start, since people label
// loosely, until Late after its end, since a window must fill first.
const (
	Early = time.Second
	Late  = 3 * time.Second
)

// Action is something that did happen in a video.
type Action struct {
	Label      string
	Start, End time.Duration
}

// Outcome compares a video's alarms with its actions.
type Outcome struct {
	// Delays holds, for each action, the time from its start to its alarm. It is nil for one that was missed.
	Delays []*time.Duration
	// False holds the alarms that fall in no action of their label.
	False []Alarm
	// Repeats holds the alarms for an action that had one already.
	Repeats []Alarm
}

// Match gives each alarm, in order of time, to at most one action.
func Match(alarms []Alarm, actions []Action) Outcome {
	o := Outcome{Delays: make([]*time.Duration, len(actions))}
	for _, alarm := range alarms {
		var fitting []int
		for i, a := range actions {
			if a.Label == alarm.Label && a.Start-Early <= alarm.At && alarm.At <= a.End+Late {
				fitting = append(fitting, i)
			}
		}
		// Serving first the action that ends first finds the most.
		slices.SortFunc(fitting, func(i, j int) int { return cmp.Compare(actions[i].End, actions[j].End) })
		switch waiting := slices.IndexFunc(fitting, func(i int) bool { return o.Delays[i] == nil }); {
		case waiting >= 0:
			o.Delays[fitting[waiting]] = new(max(alarm.At-actions[fitting[waiting]].Start, 0))
		case len(fitting) > 0:
			o.Repeats = append(o.Repeats, alarm)
		default:
			o.False = append(o.False, alarm)
		}
	}
	return o
}
