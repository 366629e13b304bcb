package graph

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/cluster"
	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/stream"
)

// followEvery is how soon the sources follow the worker's holds. Frames stop at once, whatever it is.
const followEvery = 50 * time.Millisecond

func (p *Pipeline) checkCluster(file *config.File, errs *config.Errors) {
	if !p.site.Cluster {
		return
	}
	if p.site.NATS.URL == "" {
		errs.Add(file.SiteSettings.Locate("cluster"), "cluster needs nats.url: the NATS servers, with JetStream, that all workers share")
	}
	for _, n := range p.sources {
		if n.declaration != nil && (n.local || !n.isLive) {
			errs.Add(n.written.At, "%s: a cluster shares only live cameras that every worker can reach; run this one in a pipeline without cluster", n.id)
		}
	}
}

// follower keeps a run's sources in step with what its worker holds.
type follower struct {
	*Running
	offered *Pipeline
	// lookouts hear a share of the guests' frames each, to find new cameras.
	lookouts []*nats.Subscription
	// active is when each feed of a guest last had a lane.
	active map[*Feed]time.Time
}

// joinCluster keeps the run busy until it is stopped, since it may have no source for a while.
func (r *Running) joinCluster() {
	f := &follower{Running: r, active: map[*Feed]time.Time{}}
	f.offer(r.current())
	r.busy.Add(1)
	r.chores.Go(func() { r.worker.Run(r.ctx) })
	r.chores.Go(r.followModel)
	r.chores.Go(r.reportLoad)
	r.chores.Go(func() {
		defer r.idle()
		r.every(followEvery, f.follow)
	})
}

func (f *follower) offer(p *Pipeline) {
	for _, s := range f.lookouts {
		_ = s.Unsubscribe() // it fails only once the connection is closed
	}
	f.offered, f.lookouts = p, nil
	offer := cluster.Offer{Limit: p.site.Limits.Cameras}
	for _, n := range p.sources {
		if !n.guests {
			offer.Cameras = append(offer.Cameras, n.name)
			continue
		}
		offer.Sources = append(offer.Sources, n.name)
		s, err := f.nats.QueueSubscribe(n.subject(n.settings), queueGroup, func(m *nats.Msg) { f.discover(n.name, m) })
		if err != nil {
			f.log.Error("new cameras will not be found", "source", n.name, "error", err)
			continue
		}
		f.lookouts = append(f.lookouts, s)
	}
	slices.Sort(offer.Cameras)
	slices.Sort(offer.Sources)
	f.worker.SetOffer(offer)
	f.worker.Report(func(r *cluster.Report) { r.Model = p.modelID() })
}

func (f *follower) discover(source string, m *nats.Msg) {
	camera, err := stream.Unescape(m.Subject[strings.LastIndex(m.Subject, ".")+1:])
	if err == nil {
		err = checkCamera(camera)
	}
	// Its worker would subscribe to every camera that the wildcard matches.
	if err == nil && !server.IsValidLiteralSubject(m.Subject) {
		err = fmt.Errorf("subject %q holds a wildcard", m.Subject)
	}
	// Responding fails where the sender asked for no answer.
	if err != nil {
		_ = m.Respond([]byte(err.Error()))
	} else if _, err := framemsg.Parse(m); err == nil && !f.worker.Discover(camera, source, m.Subject) {
		_ = m.Respond([]byte(framemsg.Unassigned))
	}
}

func (f *follower) follow() {
	f.changing.Lock()
	defer f.changing.Unlock()
	p := f.current()
	if p != f.offered {
		f.offer(p)
	}
	holds, active := f.worker.Holds(), map[*Feed]time.Time{}
	for camera, feed := range f.feeds {
		if !feed.entitled() {
			// Its lane keeps the camera's name until it is done.
			feed.cancel(errMoved)
			select {
			case <-feed.done:
				delete(f.feeds, camera)
			default:
			}
		} else if feed.source.guests {
			if active[feed] = f.active[feed]; active[feed].IsZero() || f.hasLane(camera) {
				active[feed] = time.Now()
			}
			if time.Since(active[feed]) > p.site.Limits.Idle || !server.SubjectMatchesFilter(feed.Subject, feed.source.subject(feed.source.settings)) {
				f.worker.Forget(camera)
			}
		}
	}
	f.active = active
	for camera, hold := range holds {
		if f.feeds[camera] != nil || !hold.Valid() {
			continue
		}
		if source := find(p.sources, cmp.Or(hold.Source, camera)); source != nil && source.guests == (hold.Source != "") {
			f.take(source, hold)
		}
	}
}

// take starts the source of a camera that the worker has claimed.
func (f *follower) take(source *node, hold *cluster.Hold) {
	feed := f.newFeed(source, hold)
	feed.Subject = hold.Subject
	deliver := feed.prepare()
	go f.serve(feed, func() error {
		if source.guests {
			// The lookouts answer for a guest until the server has its subscription.
			_ = f.nats.FlushTimeout(time.Second) // a lost connection subscribes again by itself
			hold.Listen()
		}
		f.log.Info("camera taken", "camera", hold.Camera, "epoch", hold.Epoch)
		return deliver()
	})
}

func (r *Running) hasLane(camera string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lanes[camera] != nil
}

func (r *Running) reportLoad() {
	var before time.Duration
	then := time.Now()
	r.every(2*time.Second, func() {
		var spent time.Duration
		for _, stage := range r.current().stages {
			spent += r.StageTime(stage.name)
		}
		load := max(spent-before, 0).Seconds() / time.Since(then).Seconds() / float64(runtime.GOMAXPROCS(0))
		before, then = spent, time.Now()
		r.worker.Report(func(r *cluster.Report) { r.Load = load })
	})
}
