package collectives

import "github.com/gorun-mpi/gorun/collectives/reduce"

// ringReduceScatter passes each block once round the ring, ending at the rank that it belongs to.
// Every rank adds its own data on the way, straight from src. The operation must commute.
// Cost: p-1 rounds of n bytes.
func ringReduceScatter(t *Team, dst []byte, src [][]byte, op *reduce.Op) error {
	length := longest(src)
	loan := borrow(2 * length)
	defer loan.release()
	outgoing := src[t.behind(1)]
	for hop := 1; hop < t.size; hop++ {
		own := src[t.behind(hop+1)]
		incoming := loan.bytes[hop%2*length:][:len(own)]
		if err := t.exchange(t.ahead(1), Bytes(outgoing), t.behind(1), Bytes(incoming)); err != nil {
			return err
		}
		if outgoing = incoming; hop == t.size-1 {
			outgoing = dst
		}
		op.Apply(outgoing, incoming, own)
	}
	return nil
}
