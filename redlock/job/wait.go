package job

import (
	"bytes"
	"time"
)

// Wait is a limit on waiting that decodes as a [Duration] does. The zero value is
// not set, which differs from a limit of 0: that means no waiting.
type Wait struct {
	// Not a *Duration, which decoders would point at 0 for a value left blank.
	limit Duration
	set   bool
}

// WaitUpTo returns a Wait that is set to d.
func WaitUpTo(d time.Duration) Wait { return Wait{limit: Duration(d), set: true} }

// IsZero reports whether the limit is not set.
func (w Wait) IsZero() bool { return !w.set }

// UnmarshalText implements [encoding.TextUnmarshaler]. Empty text changes nothing.
func (w *Wait) UnmarshalText(text []byte) error {
	if err := w.limit.UnmarshalText(text); err != nil {
		return err
	}
	w.set = w.set || len(bytes.TrimSpace(text)) > 0
	return nil
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (w *Wait) UnmarshalJSON(data []byte) error { return unmarshalJSON(data, w) }

// MarshalText implements [encoding.TextMarshaler]. It is empty if the limit is not set.
func (w Wait) MarshalText() ([]byte, error) {
	if !w.set {
		return nil, nil
	}
	return w.limit.MarshalText()
}
