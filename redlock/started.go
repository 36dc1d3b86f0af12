package redlock

import "errors"

// Started reports whether the function given to [Client.Do] began, given the error that
// Do returned. If it did not, no work was done, and the call is safe to repeat. A match
// with [ErrNotAcquired] cannot tell that, as the function may have done its work and then
// failed to get another lock.
//
// The error may be wrapped, or joined with others, and may come from a function that
// job.Guard made. Of nested calls, Started speaks of the outermost that the error came
// through. It is true for nil.
//
// It means nothing for the error of a call that takes no function, such as [Client.Lock].
// Ask before joining the errors of separate calls, as it has only one answer for them all.
func Started(err error) bool {
	switch {
	case err == nil, errors.As(err, new(startedError)):
		return true
	case errors.As(err, new(unstartedError)):
		return false
	default: // a recipe refuses bad arguments without calling Do
		return !errors.Is(err, ErrNotAcquired) || !errors.Is(err, ErrInvalid)
	}
}

// unstartedError marks an error that Do returned without calling its function.
type unstartedError struct{ error }

func (e unstartedError) Unwrap() error { return e.error }

// startedError overrules the unstartedError of an inner call.
type startedError struct{ error }

func (e startedError) Unwrap() error { return e.error }

// afterStart returns the error of a function that began. Programs compare errors with ==,
// so it is wrapped only if Started would otherwise be wrong.
func afterStart(err error) error {
	if Started(err) {
		return err
	}
	return startedError{err}
}
