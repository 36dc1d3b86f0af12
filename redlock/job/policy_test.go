package job_test

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/goredlock/go-redlock/redlock/job"
)

// fromEnv fills a policy as environment decoders do: by tag and TextUnmarshaler.
func fromEnv(env map[string]string, policy *job.Policy) error {
	for field, value := range reflect.ValueOf(policy).Elem().Fields() {
		into := value.Addr().Interface().(encoding.TextUnmarshaler)
		if err := into.UnmarshalText([]byte(env[field.Tag.Get("env")])); err != nil {
			return err
		}
	}
	return nil
}

// waitFrom decodes a policy that has only a longest wait, from each format.
var waitFrom = map[string]func(text string, policy *job.Policy) error{
	"JSON": func(text string, policy *job.Policy) error {
		return json.Unmarshal(fmt.Appendf(nil, `{"max_wait": %q}`, text), policy)
	},
	"YAML": func(text string, policy *job.Policy) error {
		return yaml.Unmarshal([]byte("max_wait: "+text), policy)
	},
	"environment": func(text string, policy *job.Policy) error {
		return fromEnv(map[string]string{"MAX_WAIT": text}, policy)
	},
}

func fullPolicy() job.Policy {
	policy := job.Policy{
		TTL: job.Duration(5 * time.Second), MaxWait: job.WaitUpTo(0),
		MinHold: job.Duration(200 * time.Millisecond), MaxHold: job.Duration(30 * time.Minute),
	}
	policy.Enabled.Set(false)
	return policy
}

func TestAPolicyIsTheSameFromEachFormat(t *testing.T) {
	var j, y, e job.Policy
	require.NoError(t, json.Unmarshal([]byte(`{"ttl": "5s", "max_wait": 0, "min_hold": "200ms", "max_hold": "30m", "enabled": false}`), &j))
	require.NoError(t, yaml.Unmarshal([]byte("ttl: 5s\nmax_wait: 0\nmin_hold: 200ms\nmax_hold: 30m\nenabled: off\n"), &y))
	require.NoError(t, fromEnv(map[string]string{"TTL": "5s", "MAX_WAIT": "0", "MIN_HOLD": "200ms", "MAX_HOLD": "30m", "ENABLED": "0"}, &e))
	assert.Equal(t, []job.Policy{fullPolicy(), fullPolicy(), fullPolicy()}, []job.Policy{j, y, e})
}

func TestBlankFieldsChangeNothing(t *testing.T) {
	for _, want := range []job.Policy{{}, fullPolicy()} {
		got := want
		for _, blank := range []string{`""`, `" "`, `null`} {
			text := fmt.Appendf(nil, `{"ttl": %s, "max_wait": %[1]s, "min_hold": %[1]s, "max_hold": %[1]s, "enabled": %[1]s}`, blank)
			require.NoError(t, json.Unmarshal(text, &got))
			require.NoError(t, yaml.Unmarshal(text, &got))
		}
		require.NoError(t, fromEnv(nil, &got))
		assert.Equal(t, want, got)
	}
}

func TestAPolicySurvivesEncoding(t *testing.T) {
	for _, want := range []job.Policy{{}, fullPolicy()} {
		var j, y job.Policy
		text, err := json.Marshal(want)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &j))
		text, err = yaml.Marshal(want)
		require.NoError(t, err)
		require.NoError(t, yaml.Unmarshal(text, &y))
		assert.Equal(t, []job.Policy{want, want}, []job.Policy{j, y})
	}
}

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	for format, decode := range waitFrom {
		for _, text := range []string{"90m", " 90m ", "90 m", "90\u00a0m", "1h 30m", "1.5H", "90 min", "1 hour 30 Minutes", "5400 sec",
			"1H30M", "90M 0S", ".0625d", "+90m", "5400000 millis", "5400000000µs"} {
			var policy job.Policy
			require.NoError(t, decode(text, &policy), "%s: %q", format, text)
			assert.Equal(t, job.WaitUpTo(90*time.Minute), policy.MaxWait, "%s: %q", format, text)
		}
	}
}

func TestBadDurationsNameTheCause(t *testing.T) {
	for format, decode := range waitFrom {
		for text, want := range map[string]string{
			"30": "needs a unit, such as 30s or 30m", "1.5": "needs a unit", "-5s": "negative",
			"1M": "may mean months", "1M 2d": "may mean months", "1 month": "not a duration", "1 30m": "not a duration", "1h30": "not a duration",
			"1,5s": "not a duration", "inf": "not a duration", "9999999h": "not a duration",
		} {
			var policy job.Policy
			assert.ErrorContains(t, decode(text, &policy), want, "%s: %q", format, text)
			assert.Zero(t, policy, "%s: %q", format, text)
		}
	}
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"ttl": 30}`), new(job.Policy)), "needs a unit")
	assert.ErrorContains(t, yaml.Unmarshal([]byte(`ttl: 30`), new(job.Policy)), "needs a unit")
}

func TestSwitchSpellings(t *testing.T) {
	for text, want := range map[string]bool{
		"true": true, "On": true, "YES": true, "1": true, "False": false, "off": false, "no": false, "0": false,
	} {
		var s job.Switch
		s.Set(!want)
		require.NoError(t, s.UnmarshalText([]byte(" "+text+"\n")))
		assert.Equal(t, want, s.On(), text)
	}
	assert.ErrorContains(t, new(job.Switch).UnmarshalText([]byte("maybe")), "on or off")
}
