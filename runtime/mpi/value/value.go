// Package value sends Go values of any size between ranks. The receiver allocates.
//
//	totals, err := value.Allreduce(ctx, c, counts, merge) // a map[string]int
//
// A value arrives whole or the call fails. Numbers, strings, slices, arrays, maps, pointers, structs
// and times travel, and so does a type with both halves of encoding.BinaryMarshaler,
// encoding.TextMarshaler or msgpack.CustomEncoder. An unexported field, a channel, a function, an
// interface with methods or a cycle of pointers is ErrEncode on the sender. The tag `msgpack:"-"`
// leaves a field behind, and `msgpack:"name"` renames it.
//
// The receiver may ask for another type than was sent, if that loses no field and no number is out of
// range. An `any` receives bool, int64, float64, string, []byte, time.Time, []any or map[string]any;
// uint64 and map[any]any where those will not do. A time arrives as the same instant in the local zone.
// Two pointers to one thing arrive pointing to two copies, and a pointer to a nil arrives as nil.
//
// Each value is one message of plain MessagePack, which Python and R can read. That format limits any
// one string, slice or map within a value to 2³²-1 elements. docs/values.md has the format.
package value

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// Causes, for errors.Is. They come inside an [mpi.Error].
var (
	ErrEncode = errors.New("the value cannot travel whole")
	ErrDecode = errors.New("the value does not fit the receiver's type")
	ErrPeer   = errors.New("another rank has no value to give") // in a collective, which can still be followed by others
)

// Send sends v to a rank. If v cannot travel whole, nothing is sent.
func Send[T any](ctx context.Context, c *mpi.Comm, v T, to, tag int) error {
	s := borrow()
	defer s.release()
	data, err := encode(&s.outgoing, v)
	if err != nil {
		return &mpi.Error{Op: "value.Send", Rank: c.Rank(), Peer: to, Tag: tag, Err: err}
	}
	return mpi.Send(ctx, c, data, to, tag)
}

// Recv receives one value. The status counts its encoded bytes. From mpi.NoRank it is the zero value.
func Recv[T any](ctx context.Context, c *mpi.Comm, from, tag int) (v T, _ mpi.Status, _ error) {
	s := borrow()
	defer s.release()
	data, status, err := s.receive(ctx, c, from, tag)
	if err != nil || from == mpi.NoRank {
		return v, status, err
	}
	if v, err = decode[T](data); err != nil {
		return v, status, &mpi.Error{Op: "value.Recv", Rank: c.Rank(), Peer: status.Source, Tag: status.Tag, Err: err}
	}
	return v, status, nil
}

func (s *scratch) receive(ctx context.Context, c *mpi.Comm, from, tag int) ([]byte, mpi.Status, error) {
	message, err := mpi.Probe(ctx, c, from, tag)
	if err != nil {
		return nil, mpi.Status{}, err
	}
	data, err := mpi.RecvMessage(ctx, s.room(message.Bytes), message)
	return data, mpi.Status{Source: message.Source, Tag: message.Tag, Count: message.Bytes}, err
}
