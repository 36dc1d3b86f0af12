package reign

import (
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/clock"
)

// LongestSilentWait keeps a TryLock under a horizon of an hour from blocking for an hour.
const LongestSilentWait = 35 * time.Second

var errNotNamed = errors.New("it may be an old primary, as nothing has lately confirmed that it is the present one")

// Need is what a request asks of a server's reign. The zero value asks nothing.
type Need struct {
	// Horizon is the longest that a yes is relied on, and Grace is that with drift added.
	Horizon, Grace time.Duration
	Fresh          time.Duration // see Fresh
	// Memory is for how long the caller goes on heeding a reign's date after its grace.
	Memory time.Duration
}

// Need returns that of a lock on which nobody relies for longer than horizon.
func (rules Rules) Need(horizon time.Duration) Need {
	return Need{Horizon: horizon, Grace: horizon + rules.Drift.Of(horizon), Fresh: Fresh(rules.Horizon)}
}

// Doubt returns why no yes to a request that was sent at a time can count, not even to a holder
// that the server knows. It returns nil if there is no such reason.
func (n Need) Doubt(r *Reign, sent time.Time) error {
	switch {
	case n.Horizon == 0:
		return nil
	case r.Undatable != nil:
		return &Undated{r.Undatable}
	case r.Pending, r.Replicated && clock.Left(sent, r.Vouched.Add(n.Fresh)) < 0:
		return r.unvouched()
	default:
		return nil
	}
}

// Bar returns why the server may grant nothing new to a request that was sent at a time, or nil.
func (n Need) Bar(r *Reign, sent time.Time) error {
	switch err := n.Doubt(r, sent); {
	case err != nil || n.Horizon == 0:
		return err
	case n.InGrace(r, sent):
		return &Grace{Cause: r.Cause(), Until: n.GraceEnd(r), Left: n.GraceEnd(r).Sub(sent), witnessed: r.Witnessed}
	case !r.Replicated && r.Process != "" && r.Vouched.Before(r.checkAt) && !sent.Before(r.checkAt):
		return r.unvouched()
	default:
		return nil
	}
}

// InGrace reports whether a holder may still rely on something that the server has forgotten.
func (n Need) InGrace(r *Reign, at time.Time) bool {
	return n.Horizon != 0 && (r.Pending || at.Before(n.GraceEnd(r)))
}

// GraceEnd returns when the server's grace ends.
func (n Need) GraceEnd(r *Reign) time.Time { return r.Since().Add(n.Grace) }

func (r *Reign) unvouched() error {
	if r.Doubt == nil {
		return errNotNamed
	}
	return fmt.Errorf("%w: %w", errNotNamed, r.Doubt)
}

// Grace is why a server that is in order grants nothing new yet.
type Grace struct {
	Cause Cause
	Until time.Time
	Left  time.Duration // when the request was sent

	witnessed bool
}

// Found reports whether a call that makes one attempt should wait for the end. It should if its
// client found the grace on connecting, or a program's first call on a new server would fail.
func (g *Grace) Found() bool { return !g.witnessed && g.Left <= LongestSilentWait }

func (g *Grace) Error() string {
	remedy := "WithHorizon (--horizon) shortens this grace"
	switch g.Cause {
	case Evicted:
		remedy = "maxmemory-policy noeviction prevents this"
	case Started:
		remedy += ", RestartOff (--restart-rule off) is for servers that forget nothing"
	default:
	}
	return fmt.Sprintf("it %s, so it may have forgotten a lock, and grants nothing new for another %v: %s, and WithBestEffort (--best-effort) does without it, at the risk of a second holder",
		g.Cause, max(g.Left, 100*time.Millisecond).Round(100*time.Millisecond), remedy)
}

// Undated is why a server has no vote, however long one waits.
type Undated struct{ reason error }

func (u *Undated) Error() string {
	return u.reason.Error() + ", or set RestartOff (--restart-rule off) if it never forgets a key, or WithBestEffort (--best-effort) if a second holder does no harm"
}
