package scripts

type narrowed struct {
	action string
	Hold
}

// Narrow returns a call that does the same to a hold with no key but the hold's own, if there
// is one. A Cluster takes no other while it moves the slot. There is one to take, renew and
// release an exclusive hold, and to renew the others.
func Narrow(call Call) (Call, bool) {
	switch c := call.(type) {
	case Acquire:
		return narrowed{"acquire", c.Hold}, c.Group == ""
	case Renew:
		if len(c) == 1 {
			return narrowed{"renew", c[0]}, true
		}
	case Release:
		if len(c) == 1 {
			return narrowed{"release", Hold{Claim: c[0]}}, true
		}
	case Yield:
		return narrowed{"release", Hold{Claim: c.Claim}}, c.MinHoldLeft == 0
	}
	return nil, false
}

// Command implements [Call].
func (c narrowed) Command(source bool) []any {
	var kinds []string
	if c.Group != "" {
		kinds = []string{"holders"}
	}
	return narrow.onLock(source, c.Key, kinds, c.action, c.Value, c.TTL.Milliseconds())
}
