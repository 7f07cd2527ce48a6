package transport

// Describer is an Endpoint that can tell users what it runs over.
type Describer interface {
	// Describe returns a few words, such as "eth0", for `gorun -v` and `gorun doctor`.
	Describe() string
}

// Placer is a Sink that can spare a long payload a copy, as gorun's can.
type Placer interface {
	// Place returns the memory in which the payload of a peer's next frame belongs, or nil if that
	// is not yet known. It may change the header, and may be asked again after nil. The transport
	// must go on to deliver that header, with that memory as the payload, or else report Broken.
	Place(from Peer, header *Header, length int) []byte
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
