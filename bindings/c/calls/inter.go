package calls

import "github.com/gorun-mpi/gorun/runtime/core"

// CommTestInter reports whether a communicator joins two groups.
func CommTestInter(c *Comm) (bool, error) { return c.isInter(), nil }

// CommRemoteSize returns the size of the other group.
func CommRemoteSize(c *Comm) (int, error) {
	if !c.isInter() {
		return 0, errIntra
	}
	return c.core.RemoteSize(), nil
}

// CommRemoteGroup returns the other group.
func CommRemoteGroup(c *Comm) (*Group, error) {
	if !c.isInter() {
		return nil, errIntra
	}
	return newGroup(c.core.RemoteGroup(), nil)
}

// IntercommCreate joins two groups whose leaders share a communicator.
func IntercommCreate(local *Comm, leader int, via *Comm, other, tag int) (*Comm, error) {
	if local.isInter() {
		return nil, errInter
	}
	var shared *core.Comm
	if via != nil {
		shared = via.core
	}
	return local.offspring(local.core.Bridge(host, leader, shared, other, tag))
}

// IntercommCreateFromGroups joins two groups. Both are known, so their leaders have nothing to do.
func IntercommCreateFromGroups(local *Group, _ int, remote *Group, _ int, tag string, hints *Info, handler *Errhandler) (*Comm, error) {
	if len(remote.members) == 0 {
		return nil, nil
	}
	return fromGroups(local.members, remote.members, tag, hints, handler)
}

// IntercommMerge makes one group of the two.
func IntercommMerge(c *Comm, high bool) (*Comm, error) {
	if !c.isInter() {
		return nil, errIntra
	}
	return c.offspring(c.core.Inter().Merge(host, high))
}
