package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/web"
	"github.com/streamrec/streamrec/stream"
)

const (
	demoClipsPerLabel = 20
	// demoPipeline takes free ports, so that the demo runs beside a real streamrec.
	demoPipeline = `{nats: {listen: "127.0.0.1:0"}, listen: "off"}`
	// servedPipeline takes the seed. Its footage is small, and goes with the temporary folder.
	servedPipeline = `
nats: {listen: "127.0.0.1:0"}
record: true
footage: {max_size: 100MB, min_free: 200MB}
sources:
  lobby: {type: synthetic, seed: %[1]d1, actions: [fight, pass, fall]}
  corridor: {type: synthetic, seed: %[1]d5, actions: [walk, fall, meet, fight]}`
	demoModel = "demo.model"
)

func init() { commands = append(commands, newDemoCommand) }

func newDemoCommand() *cobra.Command {
	var (
		seed   uint32
		serve  bool
		listen string
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Train on synthetic clips, then detect actions over NATS",
		Long: `Draw synthetic clips, train a model on them, stream an unseen scene through an
embedded NATS server, and print the detections that a subscriber receives.
It needs no camera, data or network, and leaves nothing behind.

With --serve, it goes on to show two synthetic cameras on the operator's page, until Ctrl-C.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "streamrec-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			if err := runDemo(cmd.Context(), cmd.OutOrStdout(), dir, uint64(seed)); err != nil || !serve {
				return err
			}
			return serveDemo(cmd.Context(), cmd.OutOrStdout(), filepath.Join(dir, demoModel), listen, seed)
		},
	}
	cmd.Flags().Uint32Var(&seed, "seed", 1, "the `number` that chooses the rooms and the figures")
	cmd.Flags().BoolVar(&serve, "serve", false, "then serve the operator's page")
	cmd.Flags().StringVar(&listen, "listen", config.DefaultListen, "the `address` of that page")
	return cmd
}

func serveDemo(ctx context.Context, w io.Writer, model, listen string, seed uint32) error {
	p, err := streamrec.Parse(fmt.Sprintf(servedPipeline, seed), graph.Options{ModelPath: model, Listen: listen, Attach: web.Attach})
	if err != nil {
		return err
	}
	running, err := p.Start(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "\nTwo synthetic cameras are live at %s. Ctrl-C ends the demo, and discards what it recorded.\n", running.PageURL())
	return running.Wait()
}

func runDemo(ctx context.Context, w io.Writer, dir string, seed uint64) error {
	clips, model := filepath.Join(dir, "clips"), filepath.Join(dir, demoModel)
	fmt.Fprintf(w, "1. Drawing %d synthetic clips for each of the labels %v.\n", demoClipsPerLabel, synthetic.Labels)
	if err := synthetic.WriteSet(ctx, clips, demoClipsPerLabel, seed); err != nil {
		return err
	}

	fmt.Fprintln(w, "2. Training on them: streamrec train clips -o demo.model")
	self, err := os.Executable()
	if err != nil {
		return err
	}
	train := exec.CommandContext(ctx, self, "train", "clips", "-o", demoModel)
	train.Dir, train.Stdout, train.Stderr = dir, w, os.Stderr
	if err := train.Run(); err != nil {
		return fmt.Errorf("training: %w", err)
	}

	// The clips' seeds start at seed<<32, so the model has seen neither this room nor these figures.
	scene := synthetic.Story(^seed, synthetic.Pass, synthetic.Fight, synthetic.Fall)
	scene.Acts[2].Duration = scene.Duration // Whoever falls stays down.
	fmt.Fprintf(w, "3. Streaming an unseen scene of %v through NATS, faster than life.\n", scene.Duration)
	fmt.Fprintf(w, "   Two people pass at %v, a fight begins at %v, and someone falls at %v.\n", scene.Acts[0].Onset, scene.Acts[1].Onset, scene.Acts[2].Onset)
	fmt.Fprintf(w, "4. A subscriber to %s> receives:\n\n", stream.DetectionsPrefix)
	detections, err := detectOverNATS(ctx, scene, model)
	if err != nil {
		return err
	}
	if len(detections) == 0 {
		return errors.New("the subscriber received no detection")
	}
	for _, m := range detections {
		if err := printMessage(m, &printer{w: w}); err != nil {
			return err
		}
	}
	fmt.Fprintf(w, "\nThe first message, as it came on %s:\n%s\n\n", detections[0].Subject, detections[0].Data)
	fmt.Fprintln(w, "Synthetic scenes are far easier than real ones. Next, try your own video: streamrec run VIDEO")
	return nil
}

// detectOverNATS plays the three parts of a site: streamrec, a camera and a subscriber.
func detectOverNATS(ctx context.Context, scene synthetic.Scene, model string) (detections []*nats.Msg, err error) {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	p, err := streamrec.Parse(demoPipeline, graph.Options{ModelPath: model, Log: log})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running, err := p.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		stop()
		err = errors.Join(err, running.Wait())
	}()

	conn, err := bus.Dial(config.URL(running.NATSURL), log)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	subscription, err := conn.SubscribeSync(stream.DetectionsPrefix + ">")
	if err != nil {
		return nil, err
	}
	if err := publishScene(ctx, scene, &framemsg.Publisher{Conn: conn, Camera: "lobby", Raw: true, Confirm: true}); err != nil {
		return nil, err
	}
	// Every frame has been taken by now, so only messages that are under way can follow.
	for {
		m, err := subscription.NextMsg(time.Second)
		if errors.Is(err, nats.ErrTimeout) {
			return detections, nil
		} else if err != nil {
			return nil, err
		}
		detections = append(detections, m)
	}
}

func publishScene(ctx context.Context, scene synthetic.Scene, publisher *framemsg.Publisher) error {
	var f stream.Frame
	f.Width, f.Height = scene.Size()
	began := time.Now()
	for at, pix := range scene.Frames() {
		f.Time, f.Pix = began.Add(at), pix
		if err := publisher.Publish(ctx, &f); err != nil {
			return err
		}
	}
	return publisher.End(ctx)
}
