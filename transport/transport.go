// Package transport is the contract between gorun and whatever moves its bytes.
//
// A transport carries frames between two processes, reliably and in order. It knows nothing of
// tags, communicators or message sizes: matching, rendezvous and flow control are written once,
// above it. To add one, implement [Endpoint] and [Link], pass the suite in transporttest, and call
// [Register] from an init function.
//
// gorun holds one lock around every call into an endpoint and its links, except [Endpoint.Sleep].
// So those calls need no locking against each other, and none of them may wait for a peer.
package transport

// Peer is a process's number in the job. Spawning adds numbers and never reuses one.
type Peer int32

// Header is the fixed part of a frame. A transport carries it and does not look inside.
type Header struct{ A, B, C, D uint64 }

// Endpoint is one process's end of a transport.
type Endpoint interface {
	// Address is what a peer needs in order to reach this endpoint.
	Address() []byte

	// Connect returns the link to a peer, or an error if this transport cannot reach it. It is
	// called once for a peer, on first use, perhaps from inside a Sink method. Frames from a peer
	// may arrive before it is called.
	Connect(to Remote) (Link, error)

	// Poll does some of the work that is ready, and reports whether there was any. It is the only
	// method that may call the Sink. It runs in a tight loop, so finding nothing must be cheap.
	Poll() bool

	// Arm prepares for Sleep. It reports false if Poll has work already.
	Arm() bool

	// Sleep blocks until Poll has work, a refused Send may succeed, or the endpoint is closed,
	// whenever since Arm that came about. It may return early. It runs on a goroutine of its own,
	// beside the other methods.
	Sleep()

	// Close releases everything, links included, and ends any Sleep. Frames that Send has taken
	// should still reach a peer that is polling.
	Close() error
}

// Link carries frames to one peer.
type Link interface {
	// Send takes a whole frame, or reports false and takes none of it for lack of room. It keeps
	// no reference to payload. A frame that was taken is on its way without further calls, as far
	// as the network has room, unless more is set: that promises another Send or a Poll at once.
	Send(header Header, payload []byte, more bool) bool

	// Limits says how to cut messages into frames. It never changes.
	Limits() Limits

	// Drop abandons a peer that has died. Once it returns, no buffer that was exposed to that peer
	// or is being fetched from it is touched again, and the Sink hears no more of those fetches.
	Drop()
}

// Limits are the sizes, in bytes, that suit a link.
type Limits struct {
	Frame int // the longest payload of one frame; at least MinFrame
	Eager int // the longest message worth sending before its receiver has asked for it
}

// MinFrame is the payload that every link must be able to carry in one frame.
const MinFrame = 256

// DirectLink is a Link that can also move a long message straight from the sender's buffer to the
// receiver's. Over other links, and whenever this one declines, long messages travel as frames.
type DirectLink interface {
	Link

	// Expose lets the peer fetch from buffer until Conceal. It may decline.
	Expose(buffer []byte) (region Region, ok bool)

	// Conceal ends what Expose began.
	Conceal(region Region)

	// Fetch starts to fill dst, which is not empty, from the start of a region that the peer has
	// exposed. A later Poll passes the ticket to [Sink.Fetched].
	Fetch(dst []byte, from Region, ticket uint64)
}

// Region names an exposed buffer, in whatever way its transport likes.
type Region [3]uint64

// Sink takes what an endpoint receives. Its methods may call back into the endpoint's links.
type Sink interface {
	// Deliver hands over one frame. The payload is valid until it returns.
	Deliver(from Peer, header Header, payload []byte)

	// Fetched ends a Fetch. After an error the message travels as frames instead.
	Fetched(ticket uint64, err error)

	// Broken says that frames to or from a peer are lost for good, and why.
	Broken(peer Peer, err error)
}

// Sharer is an Endpoint that can share memory with every peer that it reaches.
// Its methods are called without gorun's lock, from any goroutine.
type Sharer interface {
	// Share returns new zeroed, page-aligned memory.
	Share(size int) (Segment, error)

	// Attach returns the memory that a peer has shared, and has not yet released.
	Attach(key uint64, size int) (Segment, error)

	// Release gives up this process's view of a segment. The memory goes with the last view.
	Release(segment Segment) error
}

// Segment is memory that several processes see.
type Segment struct {
	Bytes []byte
	Key   uint64 // what peers pass to Attach
}
