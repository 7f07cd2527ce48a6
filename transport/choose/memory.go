package choose

import (
	"slices"

	"github.com/gorun-mpi/gorun/transport"
)

// Memory returns the transport that shares memory most widely. There always is one, since inproc
// is always open.
func (s *Set) Memory() transport.Sharer { return s.widestSharer().endpoint.(transport.Sharer) }

func (s *Set) widestSharer() member {
	for _, m := range slices.Backward(s.open) {
		if _, ok := m.endpoint.(transport.Sharer); ok {
			return m
		}
	}
	return member{}
}

// Shares reports whether a peer on this host, perhaps in this process, can attach what Memory shares.
func (s *Set) Shares(card []byte, inProcess bool) bool {
	name := s.widestSharer().Name
	verdicts, err := decodeCard(card)
	return err == nil && s.allows(name) && (inProcess || name != inproc) &&
		slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Name == name && v.Works() })
}
