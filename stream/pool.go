package stream

import (
	"sync"
	"sync/atomic"
)

// Lease counts the references to a pooled value; embed it to make a type
// poolable. The zero Lease belongs to no pool, and its methods do nothing.
//
// A copy of a value shares its Lease, so it keeps the original's buffers alive.
type Lease struct {
	count *count
}

type count struct {
	refs    atomic.Int32
	recycle func()
}

// Retain adds a reference. A stage calls it to keep its input after Process returns.
func (l *Lease) Retain() {
	if l.count != nil {
		l.count.refs.Add(1)
	}
}

// Release gives up a reference. A value that is never released is left to the
// garbage collector.
func (l *Lease) Release() {
	if l.count != nil && l.count.refs.Add(-1) == 0 {
		l.count.recycle()
	}
}

func (l *Lease) lease() *Lease { return l }

// Pool recycles values of a type that embeds Lease. The zero Pool is ready to use:
//
//	var pool stream.Pool[Tracks, *Tracks]
type Pool[T any, P interface {
	*T
	lease() *Lease
}] struct {
	free sync.Pool
}

// Get returns a value with one reference, the caller's. Its fields hold
// whatever its last user left, so that slices keep their capacity. Set them one
// by one: assigning the whole struct loses the Lease.
func (p *Pool[T, P]) Get() P {
	v, ok := p.free.Get().(P)
	if !ok {
		v = p.create()
	}
	v.lease().Retain()
	return v
}

func (p *Pool[T, P]) create() P {
	v := P(new(T))
	c := new(count)
	c.recycle = func() {
		v.lease().count = c
		p.free.Put(v)
	}
	v.lease().count = c
	return v
}
