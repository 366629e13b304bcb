package graph

// The signatures in this file are final; the engine behind them is the next commit.

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/stream"
)

// Errors that a source can match.
var (
	ErrTooManyCameras = errors.New("too many cameras")
	ErrLaneClosed     = errors.New("the lane is closed")
)

// Feed is a running source's way into the graph. It is safe for concurrent use.
type Feed struct {
	// Name is the source's name, and so the camera's for a source that has one camera.
	Name string
	// Log names the source.
	Log *slog.Logger
	// NATS is the process's connection. It is not nil for a live source.
	NATS *nats.Conn
}

// Open starts a camera's lane. A live camera is offline until its first frame.
func (f *Feed) Open(camera string) (*Lane, error) { return nil, errors.ErrUnsupported }

// OpenGuest is Open for a camera that is known only from its frames. It fails with
// ErrTooManyCameras at limits.cameras, and the graph closes the lane after limits.idle without a frame.
func (f *Feed) OpenGuest(camera string) (*Lane, error) { return nil, errors.ErrUnsupported }

// Drop counts frames that belong to no lane, such as those of a camera over the limit.
func (f *Feed) Drop(cause DropCause, frames int) {}

// DropCause is why frames were not analysed. It is a metric's label.
type DropCause string

// The kinds of DropCause.
const (
	DropGarbage    DropCause = "garbage"      // not a picture, or too large
	DropOutOfOrder DropCause = "out_of_order" // older than the frame before
	DropOverload   DropCause = "overload"     // shed, or lost as a slow consumer
	DropRefused    DropCause = "refused"      // its camera could not be opened
)

// Lane is one camera's path through the stages. It is safe for concurrent use.
type Lane struct{}

// Context ends when the lane is closed, by anyone.
func (l *Lane) Context() context.Context { return context.Background() }

// Log names the camera.
func (l *Lane) Log() *slog.Logger { return slog.Default() }

// Want is the most that the lane can use.
func (l *Lane) Want() Want { return Want{} }

// Push offers the next frame, and marks the camera online. It sets f.Camera, and
// f.Break after shedding; the source sets the rest of the Stamp, and afterwards releases f.
// A live lane never blocks, and its only error is ErrLaneClosed. Any other waits for
// room, and returns a stage's failure or the context's error; the source then returns that.
func (l *Lane) Push(f *stream.Frame) error { return errors.ErrUnsupported }

// Shedding says whether Push would now drop a frame for overload. Ask before each
// decode. If so, a source may skip it, call Drop(DropOverload, 1), and resume at
// a key frame once this is false; the graph marks the Break.
func (l *Lane) Shedding() bool { return false }

// Drop counts frames that the source did not push.
func (l *Lane) Drop(cause DropCause, frames int) {}

// Offline reports that the camera was lost, or that another attempt to reach it failed. Its
// stages end, and start afresh at the next Push, which counts as a reconnect. The graph
// logs it, without flooding. The cause is published, so it must hold no password.
func (l *Lane) Offline(cause error) {}

// Close ends the lane, waits for its stages, and returns their failure, if any.
func (l *Lane) Close() error { return nil }

// Options changes what a pipeline file says, as flags do.
type Options struct {
	// Inputs are files or URLs that replace the pipeline's sources.
	Inputs []string
	// ModelPath, or else Model, replaces every camera's model.
	ModelPath string
	Model     *Model
	// NoModel loads none, for training. Such a pipeline serves NewSection, but cannot run.
	NoModel bool
	// Set overrides stage settings: "TYPE.KEY" to a YAML value, as in "flip.method": "none".
	Set map[string]string
	// NATS, Listen and DataDir override nats.url, listen and data_dir.
	NATS            config.URL
	Listen, DataDir string
	// Log defaults to slog.Default().
	Log *slog.Logger
	// Base is a pipeline that supplies the sources, stages or sinks, where the file has no such section.
	Base string
}

// Pipeline is a checked pipeline, ready to run. Its YAML looks like this, where
// type defaults to the name, and from to the stage above (at first, all sources):
//
//	sources:
//	  lobby: {type: rtsp, url: "rtsp://…"}
//	stages:
//	  prepare: {height: 240}
//	  mine: {type: trajectories, from: prepare}
//	sinks:
//	  jsonl: {from: [mine]}
//	cameras:
//	  "door-*": {model: doors.model, prepare: {height: 120}}
type Pipeline struct{}

// Parse checks the text of the pipeline file called name. Mistakes come back as config.Errors.
// streamrec.Load(path, options) and streamrec.Parse(text, options), in the root package, call it
// with the built-in components and with the default pipeline as Base; an empty path is that pipeline.
func Parse(name, text string, options Options) (*Pipeline, error) { return nil, errors.ErrUnsupported }

// FeatureSettings returns, by stage type, the effective settings that shape features, as a model records them.
func (p *Pipeline) FeatureSettings() map[string]json.RawMessage { return nil }

// SettingsOf returns the effective settings of the first stage whose settings are an S.
func SettingsOf[S any](p *Pipeline) (settings S, ok bool) { return settings, false }

// Tap calls fn with every *T that leaves the last stage to emit that type. Call it before Start.
// All of a pipeline's taps run on one goroutine, in each camera's order.
func Tap[T any](p *Pipeline, fn func(*T) error) {}

// Run is Start and then Wait.
func (p *Pipeline) Run(ctx context.Context) error { return errors.ErrUnsupported }

// Start runs the pipeline until its sources end, or until ctx is cancelled and it has drained.
func (p *Pipeline) Start(ctx context.Context) (*Running, error) { return nil, errors.ErrUnsupported }

// Running is a started pipeline.
type Running struct {
	// NATSURL and HTTPAddr are empty where there is no such server. Port 0 in
	// nats.listen or listen picks a free one.
	NATSURL, HTTPAddr string
}

// Wait returns once everything has stopped. Cancellation is no error.
func (r *Running) Wait() error { return errors.ErrUnsupported }

// Section runs some of a pipeline's stages for one camera on the caller's goroutine.
type Section[In any] struct{}

// NewSection makes the stages from the first that reads *In to the first that emits *Out, and
// lends each *Out to each. It may be called from several goroutines.
func NewSection[In, Out any](p *Pipeline, camera string, each func(*Out) error) (*Section[In], error) {
	return nil, errors.ErrUnsupported
}

// Want is the most that the first stage can use.
func (s *Section[In]) Want() Want { return Want{} }

// Push lends a value to the first stage, and returns when the last is done with it.
func (s *Section[In]) Push(v *In) error { return errors.ErrUnsupported }

// Close ends the stages in order, with stream.ReasonStreamEnded.
func (s *Section[In]) Close() error { return errors.ErrUnsupported }
