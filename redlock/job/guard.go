package job

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/redlock"
)

// ErrSwitchedOff is returned by a function that [Guard] made, while its policy's
// switch is off.
var ErrSwitchedOff = errors.New("job: switched off")

// Guard returns fn wrapped in the lock that name makes of each request. Errors are
// as for [redlock.Client.Do], and the result is the zero value if fn did not run.
func Guard[Req, Res any, Name ~string](c *redlock.Client, name func(Req) Name,
	fn func(context.Context, Req) (Res, error), opts ...Option,
) func(context.Context, Req) (Res, error) {
	o := newOptions(opts)
	lockOpts := o.lockOptions()
	return func(ctx context.Context, req Req) (res Res, err error) {
		if name == nil || fn == nil {
			return res, errs.Refuse(errors.New("the function or its naming rule is nil"))
		}
		err = c.Do(ctx, string(name(req)), func(ctx context.Context) (err error) {
			if !o.policy.Enabled.On() {
				return ErrSwitchedOff
			}
			res, err = fn(ctx, req)
			return err
		}, lockOpts...)
		return res, err
	}
}
