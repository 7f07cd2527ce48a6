package choose

import (
	"fmt"
	"strings"

	"github.com/gorun-mpi/gorun/transport"
)

// Connect returns a link to a peer by the best transport that reaches it, and that one's name.
func (s *Set) Connect(peer transport.Peer, host int, hostName string, card []byte) (transport.Link, string, error) {
	verdicts, err := decodeCard(card)
	if err != nil {
		return nil, "", err
	}
	r := route{s, transport.Remote{Peer: peer, Host: host, HostName: hostName}, verdicts}
	return r.connect(s.open)
}

// route is the search for a link to one peer.
type route struct {
	*Set
	to     transport.Remote
	theirs []Verdict
}

func (r route) connect(candidates []member) (transport.Link, string, error) {
	var reasons []string
	for i, m := range candidates {
		if r.to.Peer != r.config.Self && !r.allows(m.Name) {
			continue
		}
		theirs := find(r.theirs, m.Name)
		if !theirs.Works() {
			reasons = append(reasons, fmt.Sprintf("%s: on that host, %s", m.Name, theirs.Reason))
			continue
		}
		to := r.to
		to.Address = []byte(theirs.Address)
		link, err := m.endpoint.Connect(to)
		if err != nil {
			reasons = append(reasons, fmt.Sprintf("%s: %v", m.Name, err))
			if m.Network && i+1 < len(candidates) {
				r.warn(m.Name, err)
			}
			continue
		}
		if tentative, ok := link.(transport.TentativeLink); ok && i+1 < len(candidates) {
			link = &trial{TentativeLink: tentative, name: m.Name, route: r, others: candidates[i+1:]}
		}
		return link, m.Name, nil
	}
	return nil, "", fmt.Errorf("no transport reaches host %s (%s)", r.to.HostName, strings.Join(reasons, "; "))
}

// warn says, once for a process, that a network which both hosts have does not join them.
// Its first line is the same from every rank, so that the launcher shows one for the job.
func (r route) warn(name string, cause error) {
	first := len(r.beyond) == 0
	r.beyond[reach{name, r.to.Host}] = cause
	if first && r.Notice != nil && len(r.wanted) == 0 {
		r.Notice(fmt.Sprintf("warning: %s does not reach every host; using TCP where it does not, which is slower.\n"+
			"%sIt first failed to reach %s: %v. %s", title(name), indent, r.to.HostName, cause, silencer))
	}
}

// trial is a tentative link that gives way to the next best if it fails.
//
// The two ends decide apart, and may differ. So only the tentative link ever exposes buffers,
// and a region always belongs to it.
type trial struct {
	transport.TentativeLink
	name   string
	route  route
	others []member
	chosen transport.Link // nil while the outcome is open
}

func (t *trial) decide() {
	confirmed, err := t.Confirmed()
	if !confirmed && err == nil {
		err = t.route.beyond[reach{t.name, t.route.to.Host}] // wait once for a host, not for each rank
	}
	switch {
	case confirmed:
		t.chosen = t.TentativeLink
	case err != nil:
		link, _, unreachable := t.route.connect(t.others)
		if unreachable != nil {
			t.chosen = t.TentativeLink // which reports the failure
			return
		}
		t.chosen = link
		t.route.warn(t.name, err)
	}
}

func (t *trial) Send(header transport.Header, payload []byte, more bool) bool {
	if t.chosen == nil {
		t.decide()
	}
	return t.chosen != nil && t.chosen.Send(header, payload, more)
}

func (t *trial) Expose(buffer []byte) (transport.Region, bool) {
	if t.chosen == nil {
		t.decide()
	}
	if t.chosen != t.TentativeLink {
		return transport.Region{}, false
	}
	return t.TentativeLink.Expose(buffer)
}

func (t *trial) Drop() {
	if t.chosen != nil && t.chosen != t.TentativeLink {
		t.chosen.Drop()
	}
	t.chosen = t.TentativeLink
	t.TentativeLink.Drop()
}
