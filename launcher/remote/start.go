// Package remote starts gorun on other hosts, by ssh, srun or qrsh, and talks to it over that
// carrier's standard streams. It opens no socket. It is not part of the public API.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/gorun-mpi/gorun/internal/hosts"
)

// Options choose the carrier.
type Options struct {
	Scheduler hosts.Scheduler
	SSH       string // --ssh, which overrides the scheduler
}

// startPatience is how long a start may make no progress. Schedulers run a node's prolog in it.
const startPatience = time.Minute

// Start runs this build of gorun with args on a host, where it must call [Accept], and returns an
// encrypted stream to it. The context covers only the start. Closing the stream ends the carrier,
// and returns its last words if it had failed.
func Start(ctx context.Context, host string, options Options, args ...string) (io.ReadWriteCloser, error) {
	line, err := start(ctx, host, options, args)
	if err != nil {
		return nil, fmt.Errorf("cannot start on %s: %w", host, err)
	}
	return line, nil
}

func start(ctx context.Context, host string, options Options, args []string) (io.ReadWriteCloser, error) {
	self, err := thisBuild()
	if err != nil {
		return nil, err
	}
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	args = append([]string{self.installedPath(), self.digest, strconv.FormatInt(self.size, 10), publicText(key)}, args...)
	carrier, err := startProcess(options.carrier(host, startCommand(args...)))
	if err != nil {
		return nil, err
	}

	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	watchdog := time.AfterFunc(startPatience, func() {
		giveUp(fmt.Errorf("no answer for %v: %s", startPatience, cmp.Or(carrier.stderr.lastWords(), "does a login script wait for input?")))
	})
	defer watchdog.Stop()
	stop := context.AfterFunc(ctx, carrier.hangUp)
	line, err := greet(carrier, self, key, func() { watchdog.Reset(startPatience) })
	if stop() && err == nil {
		return stream{line, line, carrier}, nil
	}

	cause, lastWords := context.Cause(ctx), carrier.Close()
	if _, foreign := errors.AsType[foreignHostError](err); foreign {
		return nil, err
	}
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("the login ended without running gorun: %s", cmp.Or(carrier.stderr.lastWords(), "no reason given"))
	}
	return nil, cmp.Or(cause, lastWords, err)
}

// greet follows start.sh until an agent has answered.
func greet(carrier *process, self *build, key *ecdh.PrivateKey, progress func()) (*tls.Conn, error) {
	conn := newTextConn(carrier.output, carrier.input)
	for {
		line, err := conn.readLine()
		if err != nil {
			return nil, err
		}
		if system, ok := bytes.CutPrefix(line, []byte(sendMark)); ok {
			if err := self.send(carrier.input, strings.TrimSpace(string(system)), progress); err != nil {
				return nil, err
			}
		}
		if agentKey, ok := bytes.CutPrefix(line, []byte(helloMark)); ok {
			return secure(conn, tls.Server, key, string(agentKey))
		}
	}
}
