package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/streamrec/streamrec/internal/cluster"
	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/stream"
)

// fault is something done to a process, and how it is undone.
type fault struct {
	name     string
	do, undo func(*process) error
}

var (
	kill  = fault{"kill", (*process).kill, (*process).start}
	stop  = fault{"stop", (*process).stop, (*process).start}
	pause = fault{
		"pause",
		func(p *process) error { return p.signal(syscall.SIGSTOP) },
		func(p *process) error { return p.signal(syscall.SIGCONT) },
	}
)

// chaos runs the rounds. Each four of them hold every kind once.
func (s *site) chaos(ctx context.Context) error {
	random := rand.New(rand.NewPCG(*seed, 0))
	worker := func() *process { return s.workers[random.IntN(len(s.workers))] }
	kinds := []func() error{
		func() error { return s.loseWorker(ctx, worker(), kill, *killWithin) },
		func() error { return s.loseWorker(ctx, worker(), pause, *killWithin) },
		func() error { return s.loseNode(ctx, random, kill) },
		func() error { return s.loseNode(ctx, random, pause) },
	}
	log.Printf("%d NATS nodes, %d workers, %d cameras; seed %d", len(s.nodes), len(s.workers), len(s.cameras), *seed)
	for round := range *rounds {
		if round%5 == 0 {
			if err := s.loseWorker(ctx, worker(), stop, *stopWithin); err != nil {
				return err
			}
		}
		if round%len(kinds) == 0 {
			random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		}
		log.SetPrefix(fmt.Sprintf("round %2d ", round+1))
		err := kinds[round%len(kinds)]()
		if log.SetPrefix(""); err != nil {
			return err
		}
	}
	if _, err := s.settle(ctx); err != nil {
		return err
	}
	_, err := s.audit(ctx)
	return err
}

// settle waits until every replica is current, and the workers have equal shares and analyse them.
func (s *site) settle(ctx context.Context) (owners map[string]cluster.Owner, err error) {
	err = await(ctx, "the cluster to settle", func() error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		if _, err := s.leaders(ctx); err != nil {
			return err
		}
		census, err := cluster.TakeCensus(ctx, s.bus.JetStream)
		if err != nil {
			return err
		}
		if len(census.Workers) != len(s.workers) || slices.ContainsFunc(census.Workers, func(w cluster.Tally) bool {
			return w.Cameras != len(s.cameras)/len(s.workers) || time.Since(w.Seen) > 2*time.Second
		}) {
			return fmt.Errorf("the workers are %+v", census.Workers)
		}
		owners = census.Cameras
		return s.analysed(s.cameras, time.Now().Add(-time.Second), func(status stream.Status) bool { return status.Epoch == owners[status.Camera].Epoch })
	})
	return owners, err
}

// leaders returns those of the events and of the bucket, if all their replicas are current.
func (s *site) leaders(ctx context.Context) (names []string, err error) {
	for _, name := range []string{eventlog.Name, "KV_" + cluster.Bucket} {
		stream, err := s.bus.JetStream.Stream(ctx, name)
		if err != nil {
			return nil, err
		}
		group := stream.CachedInfo().Cluster
		if group == nil || group.Leader == "" || len(group.Replicas) != len(s.nodes)-1 {
			return nil, fmt.Errorf("%s is not on every node", name)
		}
		for _, replica := range group.Replicas {
			if !replica.Current {
				return nil, fmt.Errorf("%s is behind on %s", name, replica.Name)
			}
		}
		names = append(names, group.Leader)
	}
	return names, nil
}

// analysed objects unless each camera has said since a time that it is analysed, in a status that fits.
func (s *site) analysed(cameras []string, since time.Time, fits func(stream.Status) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, camera := range cameras {
		if status := s.statuses[camera]; !analysing(status) || status.Time.Before(since) || !fits(status) {
			_ = s.bus.Publish(stream.RollCallSubject, nil) // the next poll asks again
			time.Sleep(150 * time.Millisecond)
			return fmt.Errorf("camera %s last said %+v", camera, status)
		}
	}
	return nil
}

func (s *site) loseWorker(ctx context.Context, victim *process, f fault, within time.Duration) error {
	owners, err := s.settle(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(owners, func(_ string, o cluster.Owner) bool { return o.Worker != victim.name })
	if err := awaitRecord(ctx, victim); err != nil {
		return err
	}
	began := time.Now()
	if err := f.do(victim); err != nil {
		return err
	}
	var took time.Duration
	for camera, was := range owners {
		err := await(ctx, "a camera to move", func() error {
			return s.analysed([]string{camera}, began, func(is stream.Status) bool {
				took = max(took, s.online[is.Epoch].Sub(began))
				return is.Worker != was.Worker && is.Epoch > was.Epoch
			})
		})
		if err != nil {
			return err
		}
	}
	log.Printf("%-5s %s: its cameras are analysed again after %.1f s", f.name, victim.name, took.Seconds())
	if took > within {
		return fmt.Errorf("that is more than %v", within)
	}
	return f.undo(victim)
}

// loseNode holds the fault for longer than a lease, and until every camera is analysed without the node.
func (s *site) loseNode(ctx context.Context, random *rand.Rand, f fault) error {
	before, err := s.settle(ctx)
	var leaders []string
	if err == nil {
		err = await(ctx, "the leaders", func() (err error) { leaders, err = s.leaders(ctx); return err })
	}
	if err != nil {
		return err
	}
	// Leaders are drawn more often, since their loss does the most harm.
	lots := slices.Clone(s.nodes)
	for _, name := range slices.Concat(leaders, leaders) {
		lots = append(lots, s.nodes[slices.IndexFunc(s.nodes, func(p *process) bool { return p.name == name })])
	}
	victim, began := lots[random.IntN(len(lots))], time.Now()
	if err := f.do(victim); err != nil {
		return err
	}
	sleep(ctx, 7*time.Second)
	var moved []time.Time
	err = await(ctx, "analysis without "+victim.name, func() error {
		moved = nil
		return s.analysed(s.cameras, began.Add(7*time.Second), func(is stream.Status) bool {
			if is.Epoch != before[is.Camera].Epoch {
				moved = append(moved, s.online[is.Epoch])
			}
			return true
		})
	})
	if err != nil {
		return err
	}
	outcome := "no camera stopped"
	if len(moved) > 0 {
		outcome = fmt.Sprintf("%d cameras stopped, and were back after %.1f s", len(moved), slices.MaxFunc(moved, time.Time.Compare).Sub(began).Seconds())
	}
	log.Printf("%-5s %s (%s led the events, %s the bucket): %s", f.name, victim.name, leaders[0], leaders[1], outcome)
	return f.undo(victim)
}

// outage kills NATS, and kills and restarts streamrec halfway through.
func (s *site) outage(ctx context.Context) error {
	node, worker := s.nodes[0], s.workers[0]
	if err := errors.Join(awaitRecord(ctx, worker), node.kill()); err != nil {
		return err
	}
	began := time.Now()
	log.Printf("NATS is away for %v", *outage)
	for _, p := range []*process{worker, node} {
		sleep(ctx, *outage/2)
		if err := errors.Join(awaitRecord(ctx, worker), p.kill(), p.start()); err != nil {
			return err
		}
	}
	ended := time.Now()
	l, err := s.audit(ctx)
	if err != nil {
		return err
	}
	var waited int
	for _, e := range l.stored {
		if at := l.recorded[e.MessageID()]; at.After(began) && at.Before(ended.Add(-time.Second)) {
			if waited++; !e.Late {
				return fmt.Errorf("message %s waited, and is not marked late", e.MessageID())
			}
		}
	}
	if waited == 0 {
		return errors.New("no message waited, so the outage was too short to show anything")
	}
	log.Printf("%d of them waited on disk, and are marked late", waited)
	return nil
}
