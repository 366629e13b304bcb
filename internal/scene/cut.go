package scene

const (
	// cutShare of the picture must change at once, which is more than a person near the camera moves over.
	cutShare = 0.6
	// cutRise is by how much that share must exceed the last frame's. In a pan it is high throughout.
	cutRise = 0.3
	// maxLift is the change of brightness, in grey levels, that counts as flicker.
	maxLift = 30
	// maxShift, in cells, is the jolt or start of a pan that is still recognised as one.
	maxShift = 3
)

// Cuts finds the frames at which the whole picture changes. The zero value is ready to use.
type Cuts struct {
	started bool
	before  Thumbnail
	share   float32
}

// Next reports whether now is cut off from the thumbnail before it.
func (c *Cuts) Next(now *Thumbnail) (cut bool) {
	if c.started {
		lift := min(max(now.mean()-c.before.mean(), -maxLift), maxLift)
		share := min(now.changed(&c.before, 0, 0, 0), now.changed(&c.before, 0, 0, lift))
		cut = share > cutShare && share > c.share+cutRise && !c.shifted(now)
		c.share = share
	}
	c.started, c.before = true, *now
	return cut
}

// shifted reports whether now is the picture before, moved.
func (c *Cuts) shifted(now *Thumbnail) bool {
	for dy := -maxShift; dy <= maxShift; dy++ {
		for dx := -maxShift; dx <= maxShift; dx++ {
			if now.changed(&c.before, dx, dy, 0) < cutShare-0.1 {
				return true
			}
		}
	}
	return false
}
