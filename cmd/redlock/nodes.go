package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goredlock/go-redlock/redlock"
)

// nodeFlags has the flags that say how to reach the nodes.
type nodeFlags struct {
	nodes         []string
	prefix        string
	ca, cert, key string
	timeout       time.Duration
	horizon       time.Duration
	doctorTTL     time.Duration
	restartRule   redlock.RestartRule
	bestEffort    bool
	replicaAcks   int
}

// fromEnvironment names the variable that stands in for a flag. They are read
// late, and are not the flags' defaults, which --help would print.
var fromEnvironment = map[string]string{
	"nodes":        "REDLOCK_NODES",
	"prefix":       "REDLOCK_PREFIX",
	"tls-ca":       "REDLOCK_TLS_CA",
	"tls-cert":     "REDLOCK_TLS_CERT",
	"tls-key":      "REDLOCK_TLS_KEY",
	"horizon":      "REDLOCK_HORIZON",
	"restart-rule": "REDLOCK_RESTART_RULE",
	"best-effort":  "REDLOCK_BEST_EFFORT",
	"replica-acks": "REDLOCK_REPLICA_ACKS",
}

var restartRules = map[string]redlock.RestartRule{"default": redlock.RestartDefault, "strict": redlock.RestartStrict, "off": redlock.RestartOff}

func newNodeFlags(flags *pflag.FlagSet) *nodeFlags {
	f := &nodeFlags{timeout: 500 * time.Millisecond, horizon: 10 * time.Second, doctorTTL: defaultTTL}
	flags.StringArrayVar(&f.nodes, "nodes", nil, "comma-separated `list` of host:port or redis:// URLs; a Sentinel group or Cluster is one URL")
	flags.StringVar(&f.prefix, "prefix", "", "`text` to put before a name to make its key")
	flags.StringVar(&f.ca, "tls-ca", "", "use TLS, and trust only the authorities in this PEM `file`")
	flags.StringVar(&f.cert, "tls-cert", "", "use TLS, with the client certificate in this PEM `file`")
	flags.StringVar(&f.key, "tls-key", "", "PEM `file` with the key of --tls-cert")
	flags.Var((*duration)(&f.timeout), "node-timeout", "silence after which a node counts as down")
	flags.Var((*duration)(&f.horizon), "horizon", "longest time for which a holder relies on a server, and so the pause after a restart or a failover")
	flags.Func("restart-rule", "`rule` for restarts: default; strict, for a horizon as long as the TTL; or off, for servers that forget nothing", f.setRestartRule)
	flags.BoolVar(&f.bestEffort, "best-effort", false, "wait for no grace and need no INFO; a restart or a failover can then admit a second holder")
	flags.IntVar(&f.replicaAcks, "replica-acks", 0, "`number` of replicas that must confirm a lock before their node's vote counts")
	for flag, variable := range fromEnvironment {
		flags.Lookup(flag).Usage += " [$" + variable + "]"
	}
	return f
}

func (f *nodeFlags) setRestartRule(text string) error {
	rule, ok := restartRules[strings.ToLower(strings.TrimSpace(text))]
	if !ok {
		return errors.New("it takes default, strict or off")
	}
	f.restartRule = rule
	return nil
}

// readEnvironment sets the flags that were not given from their variables.
func readEnvironment(flags *pflag.FlagSet) error {
	for flag, variable := range fromEnvironment {
		if flags.Changed(flag) {
			continue
		}
		value := os.Getenv(variable)
		if err := checkPrefixVariable(variable, value); err != nil && flag == "prefix" {
			return err
		}
		// A value that comes from a file often has its line's end, or a byte-order mark.
		if value = strings.TrimFunc(value, isInvisible); value == "" {
			continue
		}
		err := flags.Set(flag, value)
		if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
			return usagef("%s cannot be %s: %s", variable, quoteArg(value), valueProblem(invalid))
		}
	}
	return nil
}

// checkPrefixVariable also refuses quotes, which some readers of a file of variables remove and others keep.
func checkPrefixVariable(variable, value string) error {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return usagef("%s cannot be %s: remove the quotes, or give --prefix if they are part of the key", variable, quoteArg(value))
	}
	return checkKeyPart(variable, value)
}

// open returns a client, which the caller must close.
func (f *nodeFlags) open(cmd *cobra.Command, opts ...redlock.Option) (*redlock.Client, error) {
	if err := cmp.Or(readEnvironment(cmd.Flags()), checkKeyPart("--prefix", f.prefix)); err != nil {
		return nil, err
	}
	if strings.TrimSpace(strings.Join(f.nodes, "")) == "" {
		return nil, usagef("no nodes: set REDLOCK_NODES or --nodes, or try 'redlock dev'")
	}
	if f.ca != "" || f.cert != "" || f.key != "" {
		config, err := f.tlsConfig()
		if err != nil {
			return nil, err
		}
		opts = append(opts, redlock.WithTLS(config))
	}
	if f.bestEffort {
		opts = append(opts, redlock.WithDefaults(redlock.WithBestEffort()))
	}
	return redlock.Open(f.nodes, append(opts,
		redlock.WithKeyPrefix(f.prefix),
		redlock.WithDefaults(redlock.WithTTL(f.doctorTTL)),
		redlock.WithNodeTimeout(f.timeout),
		redlock.WithHorizon(f.horizon),
		redlock.WithRestartRule(f.restartRule),
		redlock.WithReplicaAcks(f.replicaAcks),
	)...)
}

// longestValidity is the most that one renewal can make a lock with this TTL last.
func (f *nodeFlags) longestValidity(ttl time.Duration) time.Duration {
	if f.bestEffort || f.restartRule == redlock.RestartStrict {
		return ttl
	}
	return min(ttl, f.horizon)
}

func (f *nodeFlags) tlsConfig() (*tls.Config, error) {
	config := new(tls.Config)
	if f.ca != "" {
		pem, err := os.ReadFile(f.ca)
		if err != nil {
			return nil, usagef("--tls-ca: %w", fileProblem(err))
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, usagef("--tls-ca: %s has no PEM certificate", quoteArg(f.ca))
		}
	}
	if (f.cert == "") != (f.key == "") {
		return nil, usagef("--tls-cert and --tls-key go together")
	}
	if f.cert != "" {
		pair, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return nil, usagef("--tls-cert and --tls-key: %w", fileProblem(err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// fileProblem passes the path in an error through quoteArg.
func fileProblem(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return errors.New(quoteArg(path.Path) + ": " + path.Err.Error())
	}
	return err
}
