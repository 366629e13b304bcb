package window

// Mirror returns the group as the mirrored video gives it, if its hops hold that.
func (g *Group) Mirror() (mirror Group, ok bool) {
	if g.Members[0].Hop.Mirror == nil {
		return Group{}, false
	}
	mirror = Group{ID: g.ID, Mass: g.Mass}
	for _, m := range g.Members {
		twin := *m
		twin.Hop, twin.Part = m.Hop.Mirror, &m.Hop.Mirror.Parts[m.part]
		mirror.Members = append(mirror.Members, &twin)
	}
	return mirror, true
}
