package cluster

// seat is a worker, as far as the plan cares.
type seat struct {
	id       string
	capacity int
}

// plan gives each camera a worker, in proportion to capacity, and moves as few
// as it can. Workers that call it with the same sorted lists get the same plan.
func plan(seats []seat, cameras []string, owner func(camera string) string) map[string]string {
	// Sainte-Laguë's method: a further camera, or one worker fewer, never lowers a quota.
	quotas := make([]int, len(seats))
	for range cameras {
		best := 0
		for i, s := range seats {
			if s.capacity*(2*quotas[best]+1) > seats[best].capacity*(2*quotas[i]+1) {
				best = i
			}
		}
		quotas[best]++
	}
	room := map[string]int{}
	for i, s := range seats {
		room[s.id] = quotas[i]
	}

	planned := make(map[string]string, len(cameras))
	for _, camera := range cameras {
		if id := owner(camera); room[id] > 0 {
			planned[camera] = id
			room[id]--
		}
	}
	for _, camera := range cameras {
		if planned[camera] == "" {
			for room[seats[0].id] == 0 {
				seats = seats[1:]
			}
			planned[camera] = seats[0].id
			room[seats[0].id]--
		}
	}
	return planned
}
