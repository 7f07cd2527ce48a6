package collectives

// bruckAlltoall sends short blocks on by way of other ranks, many to a message.
//
// A rank keeps its blocks in the order of the distance that they have to go. In the round for each
// bit, it sends on those whose distance has that bit, and others take their places.
// Cost: ceil(log2 p) rounds of up to n p/2 bytes.
func bruckAlltoall(t *Team, dst, src Blocks) error {
	n := src.block
	loan := borrow(2 * t.size * n)
	defer loan.release()
	blocks, outgoing, incoming := loan.bytes[:t.size*n], loan.bytes[t.size*n:], loan.bytes[(t.size+t.size/2)*n:]
	if err := t.packRun(blocks, &src, t.rank, t.size); err != nil {
		return err
	}
	for bit := 1; bit < t.size; bit *= 2 {
		length := 0
		for first := bit; first < t.size; first += 2 * bit {
			length += copy(outgoing[length:], piece(blocks, first*n, bit*n))
		}
		if err := t.exchange(t.ahead(bit), Bytes(outgoing[:length]), t.behind(bit), Bytes(incoming[:length])); err != nil {
			return err
		}
		length = 0
		for first := bit; first < t.size; first += 2 * bit {
			length += copy(piece(blocks, first*n, bit*n), incoming[length:])
		}
	}
	for distance := range t.size {
		if err := dst.At(t.behind(distance)).Unpack(blocks[distance*n:], 0); err != nil {
			return err
		}
	}
	return nil
}
