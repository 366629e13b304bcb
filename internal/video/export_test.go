package video

import "testing"

// Threaded says whether the decoder runs on several threads just now.
func (r *Reader) Threaded() bool { return r.threads != nil }

// ThreadFrom lets files of so many bytes count as long, for a test that is not parallel.
func ThreadFrom(t *testing.T, bytes int64) {
	usual := threadedBytes
	t.Cleanup(func() { threadedBytes = usual })
	threadedBytes = bytes
}
