package engine

import "context"

// Inner is what this module's other packages need of a redlock.Client, beyond its
// API. Option is redlock.LockOption, which this package cannot import.
type Inner[Option any] struct {
	Engine *Engine
	// Spec checks the arguments of a call, and sends nothing.
	Spec func(name string, opts []Option) (Spec, error)
	// StartWork is Lease.StartWork for the lock that a context runs under.
	StartWork func(ctx context.Context, name string)
}

// Carrier is embedded in redlock.Client. Its method is not exported, so users
// cannot reach the Inner.
type Carrier[Option any] struct{ inner Inner[Option] }

// Carry returns a Carrier of inner.
func Carry[Option any](inner Inner[Option]) Carrier[Option] { return Carrier[Option]{inner} }

func (c Carrier[Option]) carried() Inner[Option] { return c.inner }

// InnerOf returns a redlock.Client's Inner.
func InnerOf[Option any](client interface{ carried() Inner[Option] }) Inner[Option] {
	return client.carried()
}
