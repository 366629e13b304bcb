package main

import (
	"errors"
	"os"
	"time"

	"github.com/prometheus/procfs"
)

// usage is what some processes hold, and have spent.
type usage struct {
	// megabytes is the proportional set size, which counts shared libraries once.
	megabytes   float64
	descriptors int
	cpu         float64 // in seconds
}

func (u *usage) add(p procfs.Proc) error {
	stat, statErr := p.Stat()
	memory, memoryErr := p.ProcSMapsRollup()
	descriptors, err := p.FileDescriptorsLen()
	u.megabytes += float64(memory.Pss) / 1e6
	u.descriptors += descriptors
	u.cpu += stat.CPUTime()
	return errors.Join(statErr, memoryErr, err)
}

// sample is the state of a site at one time.
type sample struct {
	metrics
	at                     time.Time
	own, decoders, cameras usage
	children               []procfs.Proc
}

func (s *site) sample() (now sample, err error) {
	if now.metrics, err = s.scrape(); err != nil {
		return now, err
	}
	now.at = time.Now()
	all, err := procfs.AllProcs()
	for _, p := range all {
		switch stat, _ := p.Stat(); s.cmd.Process.Pid {
		case p.PID:
			err = errors.Join(err, now.own.add(p))
		case stat.PPID:
			// A decoder may end at any moment.
			if now.decoders.add(p) == nil {
				now.children = append(now.children, p)
			}
		}
		if p.PID == os.Getpid() {
			err = errors.Join(err, now.cameras.add(p))
		}
	}
	return now, err
}

// measure samples the site before and after it has run for a while.
func (s *site) measure(d time.Duration) (before, after sample, err error) {
	if before, err = s.sample(); err != nil {
		return before, after, err
	}
	if err = sleep(s.ctx, d); err != nil {
		return before, after, err
	}
	after, err = s.sample()
	return before, after, err
}

// cores is how many streamrec, its decoders and the test cameras kept busy since an earlier sample.
func (now sample) cores(before sample) (own, decoders, cameras float64) {
	elapsed := now.at.Sub(before.at).Seconds()
	return (now.own.cpu - before.own.cpu) / elapsed, (now.decoders.cpu - before.decoders.cpu) / elapsed, (now.cameras.cpu - before.cameras.cpu) / elapsed
}

// cost prints what an analysed frame took between two samples.
func (r *report) cost(before, after sample) {
	frames := after.analysed - before.analysed
	r.figure("CPU for an analysed frame: %.2f ms in streamrec, with %.0f allocations, and %.2f ms in its decoder",
		1000*(after.own.cpu-before.own.cpu)/frames, (after.allocations-before.allocations)/frames, 1000*(after.decoders.cpu-before.decoders.cpu)/frames)
}

// survivors counts the processes that still run.
func survivors(processes []procfs.Proc) (count int) {
	for _, p := range processes {
		if stat, err := p.Stat(); err == nil && stat.State != "Z" {
			count++
		}
	}
	return count
}
