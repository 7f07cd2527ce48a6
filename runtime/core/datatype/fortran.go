package datatype

import (
	"fmt"
	"sync"
)

// fortranKinds lists gfortran's kinds, narrowest first, with their decimal precision and range.
var fortranKinds = map[Combiner][]struct {
	name             string
	digits, exponent int
}{
	CombinerF90Integer: {{"MPI_INTEGER1", 0, 2}, {"MPI_INTEGER2", 0, 4}, {"MPI_INTEGER4", 0, 9}, {"MPI_INTEGER8", 0, 18}},
	CombinerF90Real:    {{"MPI_REAL4", 6, 37}, {"MPI_REAL8", 15, 307}, {"MPI_LONG_DOUBLE", 18, 4931}},
	CombinerF90Complex: {{"MPI_COMPLEX8", 6, 37}, {"MPI_COMPLEX16", 15, 307}, {"MPI_C_LONG_DOUBLE_COMPLEX", 18, 4931}},
}

var fortranTypes sync.Map

// FortranKind returns the predefined type that Fortran selects for a decimal precision and range.
// Either may be negative, and then does not matter. The same arguments give the same type.
func FortranKind(combiner Combiner, digits, exponent int) (*Type, error) {
	for _, kind := range fortranKinds[combiner] {
		if digits > kind.digits || exponent > kind.exponent {
			continue
		}
		t := Named(kind.name).Clone()
		t.recipe = recipe{combiner: combiner, arguments: []argument{integers(digits), integers(exponent)}}
		if combiner == CombinerF90Integer {
			t.recipe.arguments = t.recipe.arguments[1:]
		}
		first, _ := fortranTypes.LoadOrStore([3]int{int(combiner), digits, exponent}, t)
		return first.(*Type), nil
	}
	return nil, fmt.Errorf("%w: no kind has precision %d and range %d", ErrArgument, digits, exponent)
}
