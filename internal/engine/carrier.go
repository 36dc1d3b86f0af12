package engine

// Carrier is embedded in redlock.Client, so that this module's other packages can
// reach its engine while users cannot.
type Carrier struct{ engine *Engine }

// Carry returns a Carrier of e.
func Carry(e *Engine) Carrier { return Carrier{e} }

func (c Carrier) carried() *Engine { return c.engine }

// Of returns a redlock.Client's engine.
func Of(client interface{ carried() *Engine }) *Engine { return client.carried() }
