// Package group is MPI's algebra of ordered sets of processes. It is not part of the public API.
package group

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gorun-mpi/gorun/transport"
)

// The causes of this package's errors.
var (
	ErrRank  = errors.New("invalid rank")
	ErrRange = errors.New("invalid range of ranks")
)

// Absent is the rank of a process that is not in a group.
const Absent = -1

// Group lists distinct processes by rank. Nothing changes a group once it is made.
type Group []transport.Peer

// Likeness is how alike two groups are. Greater is less alike.
type Likeness int

// The degrees of likeness.
const (
	Identical Likeness = iota // the same members in the same order
	Similar                   // the same members
	Unequal
)

// Rank returns a process's rank, or Absent.
func (g Group) Rank(process transport.Peer) int { return slices.Index(g, process) }

// Ranks returns a function like Rank that takes constant time.
func (g Group) Ranks() func(transport.Peer) int {
	positions := make(map[transport.Peer]int, len(g))
	for rank, process := range g {
		positions[process] = rank + 1
	}
	return func(process transport.Peer) int { return positions[process] - 1 }
}

// Compare says how alike g and other are.
func (g Group) Compare(other Group) Likeness {
	switch {
	case slices.Equal(g, other):
		return Identical
	case len(g) == len(other) && other.Contains(g):
		return Similar
	}
	return Unequal
}

// Contains reports whether all of part's members are in g.
func (g Group) Contains(part Group) bool { return len(part.Difference(g)) == 0 }

// Union is g, followed by those of other that are not in it.
func (g Group) Union(other Group) Group { return slices.Concat(g, other.Difference(g)) }

// Intersection is those of g that are in other.
func (g Group) Intersection(other Group) Group { return g.Difference(g.Difference(other)) }

// Difference is those of g that are not in other.
func (g Group) Difference(other Group) Group {
	rank := other.Ranks()
	return slices.DeleteFunc(slices.Clone(g), func(process transport.Peer) bool { return rank(process) != Absent })
}

// Include is the given ranks of g, in the given order.
func (g Group) Include(ranks []int) (Group, error) {
	chosen, taken := make(Group, len(ranks)), make([]bool, len(g))
	for i, rank := range ranks {
		if err := g.Check(rank); err != nil {
			return nil, err
		}
		if taken[rank] {
			return nil, fmt.Errorf("%w: %d is listed twice", ErrRank, rank)
		}
		chosen[i], taken[rank] = g[rank], true
	}
	return chosen, nil
}

// Exclude is g without the given ranks.
func (g Group) Exclude(ranks []int) (Group, error) {
	excluded, err := g.Include(ranks)
	return g.Difference(excluded), err
}

// Check returns an error unless g has such a rank.
func (g Group) Check(rank int) error {
	if rank < 0 || rank >= len(g) {
		return fmt.Errorf("%w: %d, in a group of %d", ErrRank, rank, len(g))
	}
	return nil
}

// Range is the ranks from First, in steps of Stride, as far as Last.
type Range struct{ First, Last, Stride int }

// Expand lists the ranks in some ranges.
func (g Group) Expand(ranges []Range) ([]int, error) {
	var ranks []int
	for _, r := range ranges {
		if r.Stride == 0 || (r.Last-r.First)*r.Stride < 0 {
			return nil, fmt.Errorf("%w: steps of %d do not lead from %d to %d", ErrRange, r.Stride, r.First, r.Last)
		}
		steps := (r.Last - r.First) / r.Stride
		if len(ranks)+steps >= len(g) {
			return nil, fmt.Errorf("%w: the ranges list more ranks than the group's %d", ErrRank, len(g))
		}
		for step := range steps + 1 {
			ranks = append(ranks, r.First+step*r.Stride)
		}
	}
	return ranks, nil
}
