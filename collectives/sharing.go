package collectives

import (
	"encoding/binary"
	"math/bits"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/collectives/board"
	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// Host lets a rank share memory with the others of its host. Its Nudge takes a rank of the team.
type Host interface {
	board.Host

	// Share returns new zeroed, page-aligned memory, and the key by which others Attach it.
	Share(size int) (memory []byte, key uint64, err error)
	Attach(key uint64, size int) ([]byte, error)
	Release(memory []byte, key uint64) error

	// Crowded reports whether the host has more ranks than CPUs.
	Crowded() bool

	// Held counts this process's share of all its boards, in bytes. Teams keep it up to date.
	Held() *atomic.Int64
}

// A process's first boards are large, and later ones are smaller, until it is allowed no more.
// All but maxRing are bytes for each rank.
const (
	fullRing   = 512 << 10
	leastRing  = 32 << 10
	maxRing    = 4 << 20
	generosity = 4 << 20
	maxHeld    = 8 << 20
)

// maxMembers keeps a part on the largest board long enough for the widest element.
const maxMembers = 1000

// ringBytes returns the length of a new board's ring, or zero if there is to be no board.
func ringBytes(members, held int) int {
	if held >= maxHeld {
		return 0
	}
	each := min(max((generosity-held)/4, leastRing), fullRing)
	return min(1<<bits.Len(uint(each*members-1)), maxRing)
}

// sharing is a team's claim on shared memory.
type sharing struct {
	host   Host
	memory []byte
	key    uint64
	share  int64 // what it adds to Held
}

// openBoard gives either every rank a board or none.
func (t *Team) openBoard() error {
	t.traits &^= shared
	s := t.sharing
	state := [2]uint64{uint64(s.host.Held().Load()), truth(s.host.Crowded())}
	if err := t.agreeOnGreatest(&state); err != nil {
		return err
	}
	if state[1] != 0 {
		t.traits |= crowded
	}
	ring := ringBytes(t.size, int(state[0]))
	if ring == 0 {
		return nil
	}
	if err := t.claim(s, board.Size(t.size, ring)); s.memory == nil {
		return err
	}
	t.board = board.New(s.memory, t.rank, t.size, t.traits&crowded != 0, s.host)
	t.traits |= shared
	return nil
}

// claim gives either every rank the same new memory, or leaves it nil.
func (t *Team) claim(s *sharing, size int) error {
	s.share = int64(size / t.size)
	everywhere, err := t.mapMemory(s, size)
	if s.memory == nil {
		return err
	}
	s.host.Held().Add(s.share)
	if err != nil || !everywhere {
		_ = s.release() // messages will do the work, or err says why nothing can
		s.memory = nil
	}
	return err
}

// mapMemory has rank 0 make the memory and the others attach it, and reports whether all could.
func (t *Team) mapMemory(s *sharing, size int) (everywhere bool, err error) {
	var refusal error
	if t.rank == 0 {
		s.memory, s.key, refusal = s.host.Share(size)
	}
	offer := [2]uint64{truth(refusal != nil), s.key}
	if err := t.agreeOnGreatest(&offer); err != nil || offer[0] != 0 {
		return false, err
	}
	if s.key = offer[1]; t.rank != 0 {
		s.memory, refusal = s.host.Attach(s.key, size)
	}
	refused := [2]uint64{truth(refusal != nil)}
	err = t.agreeOnGreatest(&refused)
	return refused[0] == 0, err
}

func (s *sharing) release() error {
	s.host.Held().Add(-s.share)
	return s.host.Release(s.memory, s.key)
}

// agreeOnGreatest replaces each value by the greatest that any rank has.
func (t *Team) agreeOnGreatest(values *[2]uint64) error {
	op, err := reduce.Predefined(reduce.Max, reduce.Uint64)
	if err != nil {
		return err
	}
	bytes := binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(nil, values[0]), values[1])
	err = treeAllreduce(t, bytes, bytes, op, everyone)
	*values = [2]uint64{binary.NativeEndian.Uint64(bytes), binary.NativeEndian.Uint64(bytes[8:])}
	return err
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
