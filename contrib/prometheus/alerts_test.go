package redlockprom_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	redlockprom "github.com/goredlock/go-redlock/contrib/prometheus"
	"github.com/goredlock/go-redlock/redlock"
)

const rulesFile = "alerts.yml"

type rule struct {
	Alert, Expr, For    string
	Labels, Annotations map[string]string
}

func readRules(t *testing.T) []rule {
	text, err := os.ReadFile(rulesFile)
	require.NoError(t, err)
	var file struct {
		Groups []struct {
			Name  string
			Rules []rule
		}
	}
	decoder := yaml.NewDecoder(strings.NewReader(string(text)))
	decoder.KnownFields(true)
	require.NoError(t, decoder.Decode(&file))
	require.Len(t, file.Groups, 1)
	require.NotEmpty(t, file.Groups[0].Rules)
	return file.Groups[0].Rules
}

func TestTheRulesNameOnlyWhatIsExported(t *testing.T) {
	var (
		literal  = regexp.MustCompile(`"[^"]*"|\b\d\w*`)
		word     = regexp.MustCompile(`\w+`)
		selector = regexp.MustCompile(`(\w+)\{(.*?)\}`)
		matcher  = regexp.MustCompile(`(\w+)[=!~]+"(.*?)"`)
		variable = regexp.MustCompile(`\$labels\.(\w+)`)
		promQL   = strings.Fields("and by count increase last_over_time offset on or unless")
	)
	metrics, outcomes := exported(t), matches(t, "outcome.go", `[:,] "(\w+)"`)
	for _, r := range readRules(t) {
		words, labels := word.FindAllString(literal.ReplaceAllString(r.Expr, ""), -1), []string{"job", "instance"}
		for _, w := range words {
			labels = append(labels, metrics[w]...)
		}
		assert.Subset(t, slices.Concat(promQL, labels, slices.Collect(maps.Keys(metrics))), words, r.Alert)
		for _, s := range selector.FindAllStringSubmatch(r.Expr, -1) {
			for _, m := range matcher.FindAllStringSubmatch(s[2], -1) {
				assert.Contains(t, metrics[s[1]], m[1], r.Alert)
				assert.Contains(t, outcomes, m[2], r.Alert)
			}
		}
		for _, v := range variable.FindAllStringSubmatch(r.Annotations["summary"], -1) {
			assert.Contains(t, labels, v[1], r.Alert)
		}
	}
}

// A story is what happens to a service that is scraped once a minute, and what must fire.
type story struct {
	nodes    int
	opts     []redlockprom.Option
	noHealth bool
	events   map[int]func(*service) // by the minute whose scrape they come just before
	missed   span                   // the scrapes that fail
	firing   map[string]span
}

// span is the minutes from one to another, which is left out.
type span struct{ from, to int }

func (s span) has(minute int) bool { return s.from <= minute && minute < s.to }

const storyMinutes = 35

func stories() map[string]story {
	type events = map[int]func(*service)
	type firing = map[string]span
	const lost, noSpare, noQuorum = "RedlockLockLost", "RedlockNoNodeToSpare", "RedlockNoQuorum"
	lose := func(s *service) { s.lose("report") }
	stop := func(i int) func(*service) { return func(s *service) { s.nodes.Stop(i) } }
	restart := func(s *service) { s.nodes.Restart(0) }
	expire := func(s *service) { s.lock("report", redlock.WithoutRenewal()) }
	shutDown := func(s *service) {
		s.lock("report")
		s.registry.Unregister(redlockprom.NewHealthCollector(s.client))
		require.NoError(s.t, s.client.Close())
	}
	relaunch := func(s *service) {
		*s = *newService(s.t, 3)
		s.collectHealth()
	}
	return map[string]story{
		"all is well":                    {nodes: 3},
		"a lock expires":                 {nodes: 3, events: events{12: expire}, firing: firing{lost: {13, 23}}},
		"a second loss":                  {nodes: 3, events: events{2: lose, 11: lose, 20: lose}, firing: firing{lost: {2, 30}}},
		"a loss before the first scrape": {nodes: 3, events: events{0: lose}, firing: firing{lost: {0, 10}}},
		"a new group's first lock is lost": {
			nodes: 3, opts: []redlockprom.Option{byName}, events: events{15: lose}, firing: firing{lost: {15, 25}},
		},
		"a loss while scrapes fail":        {nodes: 3, events: events{8: lose}, missed: span{3, 20}, firing: firing{lost: {20, 30}}},
		"scrapes fail after an old loss":   {nodes: 3, events: events{1: lose}, missed: span{13, 20}, firing: firing{lost: {1, 11}}},
		"a restart after an old loss":      {nodes: 3, events: events{1: lose, 15: relaunch}, firing: firing{lost: {1, 11}}},
		"a shutdown with a lock held":      {nodes: 3, events: events{25: shutDown}},
		"a node was never up":              {nodes: 3, events: events{0: stop(0), 20: restart}, firing: firing{noSpare: {5, 21}}},
		"a node is down for three minutes": {nodes: 3, events: events{5: stop(0), 8: restart}},
		"five nodes fail one by one": {
			nodes: 5, events: events{1: stop(0), 10: stop(1), 20: stop(2)},
			firing: firing{noSpare: {15, storyMinutes}, noQuorum: {21, storyMinutes}},
		},
		"the only node fails": {nodes: 1, events: events{10: stop(0)}, firing: firing{noQuorum: {11, storyMinutes}}},
		"no health collector": {nodes: 3, noHealth: true, firing: firing{"RedlockHealthNotCollected": {15, storyMinutes}}},
	}
}

// These types are promtool's format for tests of rules.
type (
	ruleTests struct {
		RuleFiles []string   `yaml:"rule_files"`
		Tests     []ruleTest `yaml:"tests"`
	}
	ruleTest struct {
		Name     string   `yaml:"name"`
		Interval string   `yaml:"interval"`
		Series   []series `yaml:"input_series"`
		Queries  []query  `yaml:"promql_expr_test"`
	}
	series struct{ Series, Values string }
	query  struct {
		Expr string   `yaml:"expr"`
		At   string   `yaml:"eval_time"`
		Want []sample `yaml:"exp_samples"`
	}
	sample struct {
		Labels string
		Value  float64
	}
)

// record plays the story on a real client, and returns what Prometheus would have stored.
func (st story) record(t *testing.T) (stored []series) {
	samples := make(map[string][]string)
	synctest.Test(t, func(t *testing.T) {
		s := newService(t, st.nodes, st.opts...)
		if !st.noHealth {
			s.collectHealth()
		}
		for minute := range storyMinutes {
			time.Sleep(time.Minute)
			if event := st.events[minute]; event != nil {
				event(s)
			}
			if st.missed.has(minute) {
				continue
			}
			for _, family := range s.scrape() {
				for _, m := range family.GetMetric() {
					id := family.GetName() + `{job="shop",instance="a"`
					for _, label := range m.GetLabel() {
						if label.GetValue() != "" {
							id += fmt.Sprintf(",%s=%q", label.GetName(), label.GetValue())
						}
					}
					if samples[id] == nil {
						samples[id] = slices.Repeat([]string{"stale"}, storyMinutes)
					}
					samples[id][minute] = fmt.Sprintf("%f", valueOf(m))
				}
			}
		}
	})
	for id, values := range samples {
		stored = append(stored, series{id + "}", strings.Join(values, " ")})
	}
	return stored
}

// queries ask at every minute which alerts fire, so that one too many fails as well.
func (st story) queries() (all []query) {
	for minute := range storyMinutes {
		q := query{Expr: `count by (alertname) (ALERTS{alertstate="firing"})`, At: fmt.Sprint(minute, "m")}
		for alert, during := range st.firing {
			if during.has(minute) {
				q.Want = append(q.Want, sample{fmt.Sprintf("{alertname=%q}", alert), 1})
			}
		}
		all = append(all, q)
	}
	return all
}

// promtool is Prometheus's own engine, which as a Go module would join every user's requirements.
func promtool(t *testing.T, args ...string) {
	program := cmp.Or(os.Getenv("PROMTOOL"), "promtool")
	if _, err := exec.LookPath(program); err != nil && os.Getenv("PROMTOOL") == "" {
		t.Skip("promtool is not on PATH, and PROMTOOL does not name it")
	}
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestPrometheusAcceptsTheRules(t *testing.T) {
	promtool(t, "check", "rules", "--lint-fatal", rulesFile)
}

func TestTheRulesFireWhenTheyShouldAndOnlyThen(t *testing.T) {
	rules, err := filepath.Abs(rulesFile)
	require.NoError(t, err)
	tests, fired := ruleTests{RuleFiles: []string{rules}}, make(map[string]span)
	for name, st := range stories() {
		tests.Tests = append(tests.Tests, ruleTest{name, "1m", st.record(t), st.queries()})
		maps.Copy(fired, st.firing)
	}
	for _, r := range readRules(t) {
		assert.Contains(t, fired, r.Alert, "no story fires it")
	}
	text, err := yaml.Marshal(tests)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "tests.yml")
	require.NoError(t, os.WriteFile(file, text, 0o600))
	promtool(t, "test", "rules", file)
}
