package reduce

//go:generate go run -C generate .

// A vectorKernel sets dst = ((a op b) op more[0]) op more[1] ... It reads each position of all its
// inputs before it writes that position. len(dst) is a multiple of vectorBytes, and no input is shorter.
type vectorKernel func(dst, a, b []byte, more [][]byte)

// vectorBytes is the widest register of any instruction set.
const vectorBytes = 64

type vectorEntry struct {
	operator Operator
	element  Type
	kernel   vectorKernel
}

// An instructionSet is one that this processor can run.
type instructionSet struct {
	name    string
	entries []vectorEntry
}

// useVectors gives each op the kernel of the last, and so the best, set that has one.
func useVectors() {
	for _, set := range instructionSets() {
		for _, entry := range set.entries {
			predefined[entry.operator][entry.element].vector = entry.kernel
		}
	}
}
