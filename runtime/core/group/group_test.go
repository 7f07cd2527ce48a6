package group

import (
	"errors"
	"slices"
	"testing"
)

func TestSetOperationsKeepTheFirstGroupsOrder(t *testing.T) {
	a, b := Group{5, 1, 3}, Group{3, 9, 5}
	for name, c := range map[string][2]Group{
		"union":        {a.Union(b), {5, 1, 3, 9}},
		"intersection": {a.Intersection(b), {5, 3}},
		"difference":   {a.Difference(b), {1}},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
	if a.Compare(a) != Identical || a.Compare(Group{1, 3, 5}) != Similar || a.Compare(b) != Unequal {
		t.Error("a comparison is wrong")
	}
}

func TestRanges(t *testing.T) {
	g := Group{10, 11, 12, 13, 14, 15}
	ranks, err := g.Expand([]Range{{5, 0, -2}, {0, 1, 4}})
	included, _ := g.Include(ranks)
	excluded, _ := g.Exclude(ranks)
	if err != nil || !slices.Equal(included, Group{15, 13, 11, 10}) || !slices.Equal(excluded, Group{12, 14}) {
		t.Errorf("got %v and %v, %v", included, excluded, err)
	}
	for r, want := range map[Range]error{{0, 3, 0}: ErrRange, {3, 0, 1}: ErrRange, {0, 1 << 30, 1}: ErrRank} {
		if _, err := g.Expand([]Range{r}); !errors.Is(err, want) {
			t.Errorf("%v: got %v", r, err)
		}
	}
	for _, ranks := range [][]int{{-1}, {6}, {2, 2}} {
		if _, err := g.Include(ranks); !errors.Is(err, ErrRank) {
			t.Errorf("%v: got %v", ranks, err)
		}
	}
}
