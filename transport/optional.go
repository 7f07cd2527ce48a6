package transport

// Describer is an Endpoint that can tell users what it runs over.
type Describer interface {
	// Describe returns a few words, such as "eth0", for `gorun -v` and `gorun doctor`.
	Describe() string
}

// TentativeLink is a link over a network that may turn out not to reach the peer. gorun sends
// nothing on it until it is confirmed, and takes the next best transport if it never is.
// Its frames must therefore fit TCP, at 256 KiB. A Send after a failure leads to [Sink.Broken].
type TentativeLink interface {
	DirectLink

	// Confirmed reports true once the peer has answered, and an error once it is clear that it
	// will not. One or the other comes within seconds even if the peer is busy, and ends a Sleep.
	Confirmed() (bool, error)
}
