// Package video turns files and camera packets into grey frames with media times.
//
// Decoding happens in one ffmpeg child per stream, so that a crash costs one
// camera and not the process. The child also drops frames and scales the rest,
// and only small pictures cross the pipe. Short clips may share a child, as a Batch.
//
// Pixels are the luma as it was coded: video range is not stretched, and full
// range is not squeezed. Frames are dropped, but never repeated or made up.
package video
