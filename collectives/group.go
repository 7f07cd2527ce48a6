// Package collectives holds the algorithms of the collective operations, one to a file, and the
// table that chooses among them. It is not part of the public API.
//
// An algorithm works on a [Team], through either the messages of a [Group] or the shared memory of
// a board. In the costs that the files state, p is the number of ranks and n a length in bytes:
// that of the whole buffer where every rank has the same data, and otherwise that of one rank's
// block. A round is one wait for messages, and bytes are those that the busiest rank sends.
package collectives

// Group carries messages between the ranks of a team. Messages between two ranks arrive in order,
// and each is exactly as long as the buffer that receives it.
type Group interface {
	// Send starts to send data, which must not change before Wait returns.
	Send(to int, data Buffer)

	// Receive starts to receive the next message from a rank.
	Receive(from int, into Buffer)

	// Wait ends everything that was started. Even after an error, no buffer is touched again.
	Wait() error

	// Abandon is Wait for a call that has failed: it ends what was started, and returns the cause.
	Abandon(cause error) error
}

// subgroup is some of a group's ranks, numbered from zero.
type subgroup struct {
	Group
	ranks []int
}

func (s subgroup) Send(to int, data Buffer)      { s.Group.Send(s.ranks[to], data) }
func (s subgroup) Receive(from int, into Buffer) { s.Group.Receive(s.ranks[from], into) }

func (t *Team) send(to int, data Buffer) error {
	t.group.Send(to, data)
	return t.group.Wait()
}

func (t *Team) receive(from int, into Buffer) error {
	t.group.Receive(from, into)
	return t.group.Wait()
}

// exchange sends first, so that a short message is on its way while the receive is being posted.
func (t *Team) exchange(to int, data Buffer, from int, into Buffer) error {
	t.group.Send(to, data)
	t.group.Receive(from, into)
	return t.group.Wait()
}

// ahead and behind go round the ring of ranks by a distance from 0 to p.
func (t *Team) ahead(distance int) int  { return t.wrap(t.rank + distance) }
func (t *Team) behind(distance int) int { return t.wrap(t.rank + t.size - distance) }

// wrap takes a number below 2p to a rank, without the cost of a division.
func (t *Team) wrap(n int) int {
	if n >= t.size {
		return n - t.size
	}
	return n
}

// partner pairs the ranks off, differently in each turn from 0 to p-1. Over those turns a rank
// meets every rank once, itself included.
func (t *Team) partner(turn int) int { return t.wrap(turn + t.size - t.rank) }
