package lease

import "github.com/goredlock/go-redlock/scripts"

// Claim returns the key and the value of a lease that has one name.
func (l *Lease) Claim() scripts.Claim { return scripts.Claim{Key: l.parts[0].key, Value: l.value} }
