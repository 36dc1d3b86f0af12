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

// nodeSet has the flags that say how to reach the nodes.
type nodeSet struct {
	nodes         []string
	prefix        string
	ca, cert, key string
	timeout       duration
	horizon       duration
	restartRule   restartRule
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

func (s *nodeSet) addFlags(flags *pflag.FlagSet) {
	s.timeout, s.horizon = duration(500*time.Millisecond), duration(10*time.Second)
	flags.StringArrayVar(&s.nodes, "nodes", nil, "comma-separated `list` of host:port or redis:// URLs; a Sentinel group or Cluster is one URL")
	flags.StringVar(&s.prefix, "prefix", "", "`text` to put before a name to make its key")
	flags.StringVar(&s.ca, "tls-ca", "", "use TLS, and trust only the authorities in this PEM `file`")
	flags.StringVar(&s.cert, "tls-cert", "", "use TLS, with the client certificate in this PEM `file`")
	flags.StringVar(&s.key, "tls-key", "", "PEM `file` with the key of --tls-cert")
	flags.Var(&s.timeout, "node-timeout", "silence after which a node counts as down")
	flags.Var(&s.horizon, "horizon", "longest time for which a holder relies on a server, and so the pause after a restart or a failover")
	flags.Var(&s.restartRule, "restart-rule", "default; strict, for a horizon as long as the TTL; or off, for servers that forget nothing")
	flags.BoolVar(&s.bestEffort, "best-effort", false, "wait for no grace and need no INFO; a restart or a failover can then admit a second holder")
	flags.IntVar(&s.replicaAcks, "replica-acks", 0, "`number` of replicas that must confirm a lock before their node's vote counts")
	for flag, variable := range fromEnvironment {
		flags.Lookup(flag).Usage += " [$" + variable + "]"
	}
}

// readEnvironment sets the flags that were not given from their variables. A second call changes nothing.
func readEnvironment(flags *pflag.FlagSet) error {
	for flag, variable := range fromEnvironment {
		if flags.Changed(flag) {
			continue
		}
		value := os.Getenv(variable)
		if flag == "prefix" {
			if err := checkPrefixVariable(variable, value); err != nil {
				return err
			}
		}
		// A value that comes from a file often has its line's end, or a byte-order mark.
		if value = strings.TrimFunc(value, isInvisible); value == "" {
			continue
		}
		if invalid, ok := errors.AsType[*pflag.InvalidValueError](flags.Set(flag, value)); ok {
			return usagef("%s cannot be %s: %s", variable, echo(value), valueProblem(invalid))
		}
	}
	return nil
}

// open returns a client, which the caller must close.
func (s *nodeSet) open(cmd *cobra.Command, opts ...redlock.Option) (*redlock.Client, error) {
	if err := cmp.Or(readEnvironment(cmd.Flags()), checkKeyPart("--prefix", s.prefix)); err != nil {
		return nil, err
	}
	if strings.TrimSpace(strings.Join(s.nodes, "")) == "" {
		return nil, usagef("no nodes: set REDLOCK_NODES or --nodes, or try 'redlock dev'")
	}
	if s.ca != "" || s.cert != "" || s.key != "" {
		config, err := s.tlsConfig()
		if err != nil {
			return nil, err
		}
		opts = append(opts, redlock.WithTLS(config))
	}
	if s.bestEffort {
		opts = append(opts, redlock.WithDefaults(redlock.WithBestEffort()))
	}
	return redlock.Open(s.nodes, append(opts,
		redlock.WithKeyPrefix(s.prefix),
		redlock.WithNodeTimeout(time.Duration(s.timeout)),
		redlock.WithHorizon(time.Duration(s.horizon)),
		redlock.WithRestartRule(redlock.RestartRule(s.restartRule)),
		redlock.WithReplicaAcks(s.replicaAcks),
	)...)
}

// longestValidity is the most that one renewal can make a lock with this TTL last.
func (s *nodeSet) longestValidity(ttl duration) duration {
	if s.bestEffort || redlock.RestartRule(s.restartRule) == redlock.RestartStrict {
		return ttl
	}
	return min(ttl, s.horizon)
}

func (s *nodeSet) tlsConfig() (*tls.Config, error) {
	config := new(tls.Config)
	if s.ca != "" {
		pem, err := os.ReadFile(s.ca)
		if err != nil {
			return nil, usagef("--tls-ca: %w", fileProblem(err))
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, usagef("--tls-ca: %s has no PEM certificate", echo(s.ca))
		}
	}
	if (s.cert == "") != (s.key == "") {
		return nil, usagef("--tls-cert and --tls-key go together")
	}
	if s.cert != "" {
		pair, err := tls.LoadX509KeyPair(s.cert, s.key)
		if err != nil {
			return nil, usagef("--tls-cert and --tls-key: %w", fileProblem(err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// fileProblem passes the path in an error through echo.
func fileProblem(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return errors.New(echo(path.Path) + ": " + path.Err.Error())
	}
	return err
}
