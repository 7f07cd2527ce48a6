package reduce

// A vectorKernel sets dst = ((a op b) op more[0]) op more[1] ... It reads each position of all its
// inputs before it writes that position. len(dst) is a multiple of vectorBytes, and no input is shorter.
type vectorKernel func(dst, a, b []byte, more [][]byte)

// vectorBytes is the widest register of any instruction set.
const vectorBytes = 64

func useVectors() {}
