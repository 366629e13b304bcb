package sources

import (
	"testing"

	"github.com/streamrec/streamrec/internal/synthetic"
)

func TestASyntheticSourceThatIsNotLivePlaysOnce(t *testing.T) {
	t.Parallel()
	r := startRig(t, "sources: {rehearsal: {type: synthetic, actions: [fall], live: false}}")
	if err := r.Wait(); err != nil {
		t.Fatal(err)
	}
	frames := r.recorded("rehearsal")
	if want := int(synthetic.ActLength.Seconds()) * synthetic.Rate; len(frames) != want {
		t.Errorf("got %d frames, want %d", len(frames), want)
	}
	checkOffsetsGrow(t, frames)
}
