package calls

import (
	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core/group"
)

// Group is an MPI_Group.
type Group struct {
	handle
	members group.Group
}

var emptyGroup *Group

func predefineGroups() {
	Groups.open("Group", "MPI_GROUP_NULL")
	emptyGroup = Groups.predefine(abi.GroupEmpty, &Group{})
}

func newGroup(members group.Group, err error) (*Group, error) {
	if len(members) == 0 {
		return emptyGroup, err
	}
	return &Group{members: members}, err
}

var comparisons = [...]int{group.Identical: abi.Ident, group.Similar: abi.Similar, group.Unequal: abi.Unequal}

func orUndefined(rank int) int {
	if rank == group.Absent {
		return abi.Undefined
	}
	return rank
}

// GroupSize counts the members.
func GroupSize(g *Group) (int, error) { return len(g.members), nil }

// GroupRank returns this process's rank, or MPI_UNDEFINED.
func GroupRank(g *Group) (int, error) { return orUndefined(g.members.Rank(self.core.Group()[0])), nil }

// GroupTranslateRanks finds some members of one group in another.
func GroupTranslateRanks(from *Group, n int, ranks Ints, to *Group, translated Ints) error {
	list, err := ranks.Slice(n)
	if err != nil {
		return err
	}
	rankOf := to.members.Ranks()
	for i, rank := range list {
		if rank == abi.ProcNull {
			continue
		}
		if err := from.members.Check(rank); err != nil {
			return err
		}
		list[i] = orUndefined(rankOf(from.members[rank]))
	}
	return translated.Fill(list)
}

// GroupCompare says how alike two groups are.
func GroupCompare(a, b *Group) (int, error) { return comparisons[a.members.Compare(b.members)], nil }

// GroupUnion is a, followed by the rest of b.
func GroupUnion(a, b *Group) (*Group, error) { return newGroup(a.members.Union(b.members), nil) }

// GroupIntersection is those of a that are in b.
func GroupIntersection(a, b *Group) (*Group, error) {
	return newGroup(a.members.Intersection(b.members), nil)
}

// GroupDifference is those of a that are not in b.
func GroupDifference(a, b *Group) (*Group, error) {
	return newGroup(a.members.Difference(b.members), nil)
}

// GroupIncl is the listed ranks.
func GroupIncl(g *Group, n int, ranks Ints) (*Group, error) {
	return subgroup(g.members.Include)(ranks.Slice(n))
}

// GroupExcl is all but the listed ranks.
func GroupExcl(g *Group, n int, ranks Ints) (*Group, error) {
	return subgroup(g.members.Exclude)(ranks.Slice(n))
}

// GroupRangeIncl is the ranks in some ranges.
func GroupRangeIncl(g *Group, n int, ranges Address) (*Group, error) {
	return subgroup(g.members.Include)(g.expand(n, ranges))
}

// GroupRangeExcl is all but the ranks in some ranges.
func GroupRangeExcl(g *Group, n int, ranges Address) (*Group, error) {
	return subgroup(g.members.Exclude)(g.expand(n, ranges))
}

// subgroup returns a function that applies choose to a list of ranks, if that could be read.
func subgroup(choose func(ranks []int) (group.Group, error)) func([]int, error) (*Group, error) {
	return func(ranks []int, err error) (*Group, error) {
		if err != nil {
			return nil, err
		}
		return newGroup(choose(ranks))
	}
}

func (g *Group) expand(n int, triples Address) ([]int, error) {
	numbers, err := Plain.Array(int(triples), 4).Slice(3 * n)
	if err != nil {
		return nil, err
	}
	ranges := make([]group.Range, n)
	for i := range ranges {
		ranges[i] = group.Range{First: numbers[3*i], Last: numbers[3*i+1], Stride: numbers[3*i+2]}
	}
	return g.members.Expand(ranges)
}

// GroupFree has nothing to do: communicators made from the group keep its members.
func GroupFree(*Group) error { return nil }
