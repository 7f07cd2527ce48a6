package topology

import (
	"errors"
	"math"
	"slices"
	"testing"
)

func TestGrid(t *testing.T) {
	g, err := NewGrid([]int{2, 3}, []bool{false, true}, 7)
	if err != nil {
		t.Fatal(err)
	}
	if neighbors, _ := g.Neighbors(3); !slices.Equal(neighbors, []int{0, Nobody, 5, 4}) {
		t.Errorf("rank 3 is beside %v", neighbors)
	}
	if row, which := g.Slice(4, []bool{false, true}); which != 1 || row.Size() != 3 || !row.Periodic[0] {
		t.Errorf("rank 4 is in copy %d of %+v", which, row)
	}
	if _, err := NewGrid([]int{2, 3}, nil, 5); !errors.Is(err, ErrTopology) {
		t.Errorf("6 places for 5 ranks: %v", err)
	}
}

func TestGraph(t *testing.T) {
	g, err := NewGraph([]int{2, 2, 3}, []int{1, 2, 0})
	if neighbors, _ := g.Neighbors(2); err != nil || !slices.Equal(neighbors, []int{0}) {
		t.Errorf("got %v, %v", neighbors, err)
	}
	if _, err := NewGraph([]int{1}, []int{1}); !errors.Is(err, ErrOutside) {
		t.Errorf("an edge to nowhere: %v", err)
	}
	if _, err := NewGraph([]int{2, 1}, []int{1}); !errors.Is(err, ErrTopology) {
		t.Errorf("a falling index: %v", err)
	}
}

func TestBalanceFindsTheLeastSpread(t *testing.T) {
	for size := 1; size < 700; size++ {
		least := math.MaxInt
		for a := 1; a <= size; a++ {
			for b := 1; b <= a && a*b <= size; b++ {
				if c := size / (a * b); a*b*c == size && c <= b {
					least = min(least, a-c)
				}
			}
		}
		l := []int{0, 2, 0, 0}
		if err := Balance(2*size, l); err != nil || l[0]*l[2]*l[3] != size || l[0] < l[2] || l[2] < l[3] || l[0]-l[3] != least {
			t.Fatalf("%d: got %v, %v; want a spread of %d", size, l, err, least)
		}
	}
	for _, lengths := range [][]int{{5, 0}, {-1, 0}, {2, 3}} {
		if err := Balance(12, lengths); !errors.Is(err, ErrDimensions) {
			t.Errorf("%v: got %v", lengths, err)
		}
	}
}

func TestBalanceCopesWithManyDivisors(t *testing.T) {
	const size = 2095133040
	for dimensions := 1; dimensions < 40; dimensions++ {
		g := Grid{Lengths: make([]int, dimensions)}
		if err := Balance(size, g.Lengths); err != nil || g.Size() != size {
			t.Fatalf("got %v, %v", g.Lengths, err)
		}
	}
}
