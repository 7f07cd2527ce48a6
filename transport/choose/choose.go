// Package choose opens a process's transports, picks the best one for each peer, and explains
// the outcome. It is not part of the public API.
package choose

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gorun-mpi/gorun/transport"
)

const (
	inproc = "inproc" // always open, for a rank's messages to itself
	tcp    = "tcp"    // the last resort
)

// Set is the transports of one process. gorun's lock guards Connect.
type Set struct {
	// Notice, if it is set, is given a warning when a fast network turns out not to reach a peer.
	// It is called under gorun's lock.
	Notice func(text string)

	config   transport.Config
	wanted   []string
	verdicts []Verdict
	open     []member        // the most preferred first
	beyond   map[reach]error // what has been tried in vain
}

type member struct {
	transport.Driver
	endpoint transport.Endpoint
}

// reach is a transport and a host.
type reach struct {
	name string
	host int
}

// Open opens those of the wanted transports that the job may need; with none wanted, any will do.
// A job that is not networked opens no network if it has shared memory, and else keeps to loopback.
func Open(config transport.Config, wanted []string, networked bool, sink transport.Sink) (*Set, error) {
	drivers := transport.Drivers()
	if err := checkNames(drivers, wanted); err != nil {
		return nil, err
	}
	if !networked {
		config.Interfaces = []string{"127.0.0.1"}
	}
	s := &Set{config: config, wanted: wanted, beyond: map[reach]error{}}
	for _, driver := range drivers {
		if !driver.Network && (driver.Name == inproc || s.allows(driver.Name)) {
			s.try(driver, sink)
		}
	}
	sharing := slices.ContainsFunc(s.open, func(m member) bool { return m.Name != inproc })
	for _, driver := range drivers {
		needed := networked || !sharing && (len(wanted) > 0 || driver.Name == tcp)
		if driver.Network && needed && s.allows(driver.Name) {
			s.try(driver, sink)
		}
	}
	slices.SortStableFunc(s.open, func(a, b member) int { return b.Preference - a.Preference })
	if err := s.shortfall(networked); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func checkNames(drivers []transport.Driver, names []string) error {
	var known []string
	for _, driver := range drivers {
		known = append(known, driver.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no transport is called %q; there are %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func (s *Set) allows(name string) bool { return len(s.wanted) == 0 || slices.Contains(s.wanted, name) }

func (s *Set) try(driver transport.Driver, sink transport.Sink) {
	endpoint, err := driver.Open(s.config, sink)
	s.verdicts = append(s.verdicts, judge(driver, endpoint, err))
	if err == nil {
		s.open = append(s.open, member{driver, endpoint})
	}
}

// shortfall explains why nothing that was tried can reach the rest of the job, if that is so.
func (s *Set) shortfall(networked bool) error {
	var failures []error
	for _, v := range s.verdicts {
		switch {
		case v.Name == inproc || networked && !v.Network:
		case v.Works():
			return nil
		default:
			failures = append(failures, errors.New(strings.TrimSpace(fmt.Sprintf("cannot use %s: %s. %s", v.Name, v.Reason, v.Remedy))))
		}
	}
	return errors.Join(failures...)
}

// Card is what peers need in order to reach this process, and rank 0 in order to explain how.
func (s *Set) Card() []byte { return encodeCard(s.verdicts) }

// Endpoints returns the open endpoints, the most preferred first.
func (s *Set) Endpoints() []transport.Endpoint {
	var endpoints []transport.Endpoint
	for _, m := range s.open {
		endpoints = append(endpoints, m.endpoint)
	}
	return endpoints
}

// Close closes every endpoint.
func (s *Set) Close() error {
	var errs []error
	for _, m := range s.open {
		errs = append(errs, m.endpoint.Close())
	}
	return errors.Join(errs...)
}
