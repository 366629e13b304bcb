package video

// Threaded says whether the decoder runs on several threads just now.
func (r *Reader) Threaded() bool { return r.threads != nil }
