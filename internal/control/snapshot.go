package control

// Snapshot is what one rank is doing at a moment.
type Snapshot struct {
	Waits []Wait // one for each thing that a sleeping call waits for; empty while the rank runs

	// Activity differs between two snapshots if the rank made a call or moved data in between.
	Activity uint64

	// Frames taken by and delivered from the transports. When the job's sums agree and nobody is
	// Moving, nothing is in flight.
	Sent, Received uint64
	Moving         bool // a matched message is still being copied

	Threaded bool // another thread or goroutine may yet make a call

	Wave uint64 // the Survey that this answers; bootstrap sets it
}

// Wait is one reason why a call has not returned.
type Wait struct {
	Call     string // such as "Recv(from 1, tag 7)"
	Where    string // such as "heat.go:41"; empty if unknown
	Peer     int    // the process that it waits for, or -1 for any or several
	Deadline bool   // it will give up by itself
}
