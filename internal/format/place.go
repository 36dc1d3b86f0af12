package format

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"
)

// NewPlace returns the ID of a place in a line. Its middle field sets it apart within its client, and
// no script looks into that. So it also tells who waits, and since when.
func NewPlace(client string, number uint64, kind Kind, label string, since time.Time) string {
	return client + ":" + strconv.FormatUint(number, 36) + "." + strconv.FormatInt(since.UnixMilli(), 36) + "." +
		base64.RawURLEncoding.EncodeToString([]byte(label)) + ":" + kind.Group()
}

// ParsePlace returns zero values for the place of a client that does not tell them.
func ParsePlace(place string) (label string, since time.Time) {
	_, rest, _ := strings.Cut(place, ":")
	middle, _, _ := strings.Cut(rest, ":")
	fields := strings.Split(middle, ".")
	if len(fields) < 3 {
		return "", since
	}
	millis, _ := strconv.ParseInt(fields[1], 36, 64)
	text, _ := base64.RawURLEncoding.DecodeString(fields[2])
	return string(text), time.UnixMilli(millis).UTC()
}
