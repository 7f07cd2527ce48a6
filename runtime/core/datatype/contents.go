package datatype

import "slices"

// Combiner names the constructor that made a type. Its values are those of MPI's standard ABI.
type Combiner int

// The combiners.
const (
	CombinerNamed Combiner = 101 + iota
	CombinerDup
	CombinerContiguous
	CombinerVector
	CombinerHvector
	CombinerIndexed
	CombinerHindexed
	CombinerIndexedBlock
	CombinerHindexedBlock
	CombinerStruct
	CombinerSubarray
	CombinerDarray
	CombinerF90Real
	CombinerF90Complex
	CombinerF90Integer
	CombinerResized
)

// Contents are a constructor's arguments, sorted by C type as MPI_Type_get_contents reports them.
type Contents struct {
	Combiner                         Combiner
	Integers, Addresses, LargeCounts []int
	Types                            []*Type
}

// recipe is how a type was made.
type recipe struct {
	combiner  Combiner
	arguments []argument
	types     []*Type
	large     bool
}

type argument struct {
	values  []int
	address bool // it is an MPI_Aint and not an int
	widens  bool // the constructor's large-count form takes it as an MPI_Count
}

func integers(values ...int) argument  { return argument{slices.Clone(values), false, false} }
func counts(values ...int) argument    { return argument{slices.Clone(values), false, true} }
func addresses(values ...int) argument { return argument{slices.Clone(values), true, true} }

func record(combiner Combiner, old *Type, arguments ...argument) recipe {
	return recipe{combiner: combiner, arguments: arguments, types: []*Type{old}}
}

// MarkLarge records, of a type that was just made, that its constructor took large counts.
func (t *Type) MarkLarge() { t.recipe.large = true }

// Contents returns how t was made.
func (t *Type) Contents() Contents {
	c := Contents{Combiner: t.recipe.combiner, Types: slices.Clone(t.recipe.types)}
	for _, a := range t.recipe.arguments {
		switch {
		case a.widens && t.recipe.large:
			c.LargeCounts = append(c.LargeCounts, a.values...)
		case a.address:
			c.Addresses = append(c.Addresses, a.values...)
		default:
			c.Integers = append(c.Integers, a.values...)
		}
	}
	return c
}
