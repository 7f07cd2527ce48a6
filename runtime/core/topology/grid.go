package topology

import (
	"fmt"
	"math"
	"slices"
)

// Grid is MPI's Cartesian topology. Ranks fill it in row-major order.
type Grid struct {
	Lengths  []int
	Periodic []bool
}

// NewGrid checks that a grid needs no more than size ranks, and keeps the slices.
func NewGrid(lengths []int, periodic []bool, size int) (*Grid, error) {
	for _, length := range lengths {
		if length < 1 {
			return nil, fmt.Errorf("%w: %v", ErrDimensions, lengths)
		}
		if size /= length; size == 0 {
			return nil, fmt.Errorf("%w: a grid of %v has more places than the communicator has ranks", ErrTopology, lengths)
		}
	}
	return &Grid{lengths, periodic}, nil
}

// Size is the number of places.
func (g *Grid) Size() int {
	size := 1
	for _, length := range g.Lengths {
		size *= length
	}
	return size
}

// Coordinates returns where a rank is.
func (g *Grid) Coordinates(rank int) []int {
	coordinates := make([]int, len(g.Lengths))
	for d, length := range slices.Backward(g.Lengths) {
		coordinates[d], rank = rank%length, rank/length
	}
	return coordinates
}

// Rank returns who is at some coordinates, which wrap in periodic dimensions, or Nobody.
func (g *Grid) Rank(coordinates []int) (rank int) {
	for d, length := range g.Lengths {
		wrapped := (coordinates[d]%length + length) % length
		if wrapped != coordinates[d] && !g.Periodic[d] {
			return Nobody
		}
		rank = rank*length + wrapped
	}
	return rank
}

// Shift returns who is distance behind a rank in one dimension, and who is as far ahead.
func (g *Grid) Shift(rank, dimension, distance int) (behind, ahead int) {
	coordinates := g.Coordinates(rank)
	coordinates[dimension] -= distance
	behind = g.Rank(coordinates)
	coordinates[dimension] += 2 * distance
	return behind, g.Rank(coordinates)
}

// Neighbors implements Topology: for each dimension, the rank behind and then the rank ahead.
func (g *Grid) Neighbors(rank int) (sources, destinations []int) {
	for d := range g.Lengths {
		behind, ahead := g.Shift(rank, d, 1)
		sources = append(sources, behind, ahead)
	}
	return sources, sources
}

// Slice returns the grid of the kept dimensions, and which of the copies of it holds a rank.
func (g *Grid) Slice(rank int, keep []bool) (slice *Grid, which int) {
	slice = &Grid{}
	for d, coordinate := range g.Coordinates(rank) {
		if keep[d] {
			slice.Lengths, slice.Periodic = append(slice.Lengths, g.Lengths[d]), append(slice.Periodic, g.Periodic[d])
		} else {
			which = which*g.Lengths[d] + coordinate
		}
	}
	return slice, which
}

// Balance fills in the zeros among lengths, in falling order, so that the product is size and the
// longest and shortest of them differ as little as possible.
func Balance(size int, lengths []int) error {
	rest, free := size, 0
	for _, length := range lengths {
		switch {
		case length == 0:
			free++
		case length > 0 && rest%length == 0:
			rest /= length
		default:
			rest = 0
		}
	}
	if rest < 1 || free == 0 && rest != 1 {
		return fmt.Errorf("%w: %v cannot make %d places", ErrDimensions, lengths, size)
	}
	search := factoring{divisors: divisors(rest), spread: math.MaxInt}
	search.extend(nil, rest, free)
	for d, length := range lengths {
		if length == 0 {
			lengths[d] = 1
			if len(search.best) > 0 {
				lengths[d], search.best = search.best[0], search.best[1:]
			}
		}
	}
	return nil
}

// factoring is a branch-and-bound search through falling lists of factors, smallest first.
type factoring struct {
	divisors []int // above 1, rising
	best     []int // without its trailing ones
	spread   int
}

// extend tries each way to follow the chosen factors with count more whose product is rest.
func (f *factoring) extend(chosen []int, rest, count int) {
	if rest == 1 {
		if len(chosen) == 0 {
			return
		}
		spread := chosen[0] - 1
		if count == 0 {
			spread = chosen[0] - chosen[len(chosen)-1]
		}
		if spread < f.spread || spread == f.spread && fuller(chosen, f.best) {
			f.best, f.spread = slices.Clone(chosen), spread
		}
		return
	}
	// The next factor is at least the geometric mean of those to come, and the last at most.
	const rounding = 1e-4
	mean := math.Pow(float64(rest), 1/float64(count))
	for _, factor := range f.divisors {
		if float64(factor) < mean-rounding || rest%factor != 0 {
			continue
		}
		longer := append(chosen, factor)
		if len(chosen) > 0 && factor > chosen[len(chosen)-1] || longer[0]-int(mean+rounding) > f.spread {
			return
		}
		f.extend(longer, rest/factor, count-1)
	}
}

// fuller breaks a tie in favour of the list whose short sides are longer.
func fuller(a, b []int) bool {
	if len(a) != len(b) {
		return len(a) > len(b)
	}
	for i := range slices.Backward(a) {
		if a[i] != b[i] {
			return a[i] > b[i]
		}
	}
	return false
}

func divisors(n int) []int {
	all := []int{n}
	for d := 2; d*d <= n; d++ {
		if n%d == 0 {
			all = append(all, d, n/d)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
