package synthetic

import (
	"math/rand/v2"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// Labels are the labels of synthetic clips, sorted.
var Labels = []string{string(Fall), string(Fight), stream.Background}

// Clip returns a scene of about two seconds that shows label. Any label but
// "fight" and "fall" gives normal behaviour, whose kinds take turns by seed.
func Clip(label string, seed uint64) Scene {
	rng := rand.New(rand.NewPCG(seed, 1))
	within := func(lo, hi float64) time.Duration {
		return time.Duration(between(rng, lo, hi) * float64(time.Second))
	}
	var act Act
	switch Action(label) {
	case Fight:
		act = Act{Action: Fight, Onset: within(-1, 0.4), Duration: time.Minute}
	case Fall:
		act = Act{Action: Fall, Onset: within(0, 1.2), Duration: time.Minute}
	default:
		// Arriving, leaving and getting up surround every fight and fall, so a model must know them as normal.
		kinds := []Act{
			{Action: Walk, Onset: within(0.5, 1.5)},
			{Action: Pass, Onset: within(0.5, 1.5)},
			{Action: Meet, Onset: within(0.8, 1.6), Duration: time.Minute},
			{Action: Fall, Onset: within(-3.8, -2.8), Duration: 3 * time.Second},
			{Action: Meet, Onset: within(-3, -2.2), Duration: 3 * time.Second},
			// Figures that the frame's edge cuts off look like nothing else.
			{Action: Walk, Onset: within(0.5, 1.5), X: between(rng, 0.01, 0.08)},
			{Action: Walk, Onset: within(0.5, 1.5), X: between(rng, 0.92, 0.99)},
		}
		act = kinds[seed%uint64(len(kinds))]
	}
	return Scene{Seed: seed, Duration: 2200 * time.Millisecond, Acts: []Act{act}}
}

// Story returns a scene in which the actions take turns, one every ActLength.
func Story(seed uint64, actions ...Action) Scene {
	scene := Scene{Seed: seed}
	for _, action := range actions {
		scene.Acts = append(scene.Acts, Act{Action: action, Onset: scene.Duration + 3*time.Second, Duration: 3 * time.Second})
		scene.Duration += ActLength
	}
	return scene
}

// ActLength is the time that a story gives each action, with its coming and going.
const ActLength = 11 * time.Second

// Crowd returns a scene with about four people walking through at any time, as a load for benchmarks.
func Crowd(seed uint64, duration time.Duration) Scene {
	scene := Scene{Seed: seed, Duration: duration}
	for at := -2 * time.Second; at < duration+2*time.Second; at += 1200 * time.Millisecond {
		scene.Acts = append(scene.Acts, Act{Action: Walk, Onset: at})
	}
	return scene
}

func between(rng *rand.Rand, lo, hi float64) float64 {
	return lo + (hi-lo)*rng.Float64()
}
