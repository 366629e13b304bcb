package cluster

import (
	"fmt"
	"maps"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestThePlanIsFairAndMovesOnlyWhatItMust(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var seats []seat
		var cameras []string
		var total float64
		for i, capacity := range rapid.SliceOfN(rapid.IntRange(1, 64), 2, 5).Draw(t, "capacities") {
			seats, total = append(seats, seat{fmt.Sprint(i), capacity}), total+float64(capacity)
		}
		for i := range rapid.IntRange(0, 200).Draw(t, "cameras") {
			cameras = append(cameras, fmt.Sprint(i))
		}
		newcomer := seats[len(seats)-1].id
		before := plan(seats[:len(seats)-1], cameras, func(string) string { return "" })
		after := plan(seats, cameras, func(camera string) string { return before[camera] })
		counts := map[string]float64{}
		for _, camera := range cameras {
			if counts[after[camera]]++; after[camera] != before[camera] && after[camera] != newcomer {
				t.Fatalf("camera %s moves from %s to %s", camera, before[camera], after[camera])
			}
		}
		for _, s := range seats {
			if share := float64(len(cameras)*s.capacity) / total; math.Abs(counts[s.id]-share) > 2 {
				t.Fatalf("worker %s gets %v cameras for a share of %v", s.id, counts[s.id], share)
			}
		}
		if again := plan(seats, cameras, func(camera string) string { return after[camera] }); !maps.Equal(again, after) {
			t.Fatal("the plan does not come to rest")
		}
	})
}
