package reduce

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// exactSums adds terms by both routes: in one fold, and as accumulators merged from last to first.
func exactSums[T float](t *testing.T, terms []T) (folded, merged T) {
	op := mustOp(t, ExactSum, TypeFor[T]())
	steps, results := op.Exact(), make([]T, 4)
	total, wide := make([]byte, 2*steps.Merge().Size()), make([]byte, 2*steps.Merge().Size())
	inputs := make([][]byte, len(terms))
	for i := range terms {
		inputs[i] = bytesOf(1, terms[len(terms)-1-i]) // a neighbour shows a carry that strays
		steps.Widen(wide, inputs[i])
		steps.Merge().Apply(total, wide, total)
	}
	op.Fold(bytesOf(results[:2]...), inputs)
	steps.Round(bytesOf(results[2:]...), total)
	if count := T(len(terms)); results[0] != count || results[2] != count {
		t.Fatalf("%v ones add up to %v and %v", count, results[0], results[2])
	}
	return results[1], results[3]
}

func expectSum[T float](t *testing.T, want T, terms ...T) {
	t.Helper()
	folded, merged := exactSums(t, terms)
	for _, got := range []T{folded, merged} {
		if !bytes.Equal(bytesOf(got), bytesOf(want)) && (got == got || want == want) {
			t.Fatalf("the sum of %x is %x by Fold and %x by Merge, want %x", terms, folded, merged, want)
		}
	}
}

func TestExactSumAtTheEdges(t *testing.T) {
	const huge, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	inf, nan, minusZero := math.Inf(1), math.NaN(), math.Copysign(0, -1)
	expectSum(t, 1, 1e300, 1, -1e300)
	expectSum(t, 1, 1, 0x1p-53)
	expectSum(t, 1+0x1p-52, 1, 0x1p-53, tiny)
	expectSum(t, 2, 2-0x1p-52, 0x1p-53)
	expectSum(t, huge, huge, huge, -huge)
	expectSum(t, huge, huge, 0x1p970, -tiny)
	expectSum(t, inf, huge, 0x1p970)
	expectSum(t, -inf, -huge, -huge, -huge)
	expectSum(t, 0x1p-1022, 0x1p-1022-tiny, tiny)
	expectSum(t, inf, inf, -huge, -huge)
	expectSum(t, -inf, -inf, huge)
	expectSum(t, nan, inf, 1, -inf)
	expectSum(t, nan, 1, nan)
	expectSum(t, minusZero, minusZero, minusZero)
	expectSum(t, 0, minusZero, 0)
	expectSum(t, 0, -1.5, 1.5)
	expectSum[float32](t, 1+0x1p-23, 1, 0x1p-24, 0x1p-149)
	expectSum(t, float32(inf), math.MaxFloat32, math.MaxFloat32)
}

func TestExactSumMatchesBigFloats(t *testing.T) {
	t.Run("float32", func(t *testing.T) {
		compareWithBig(t, 24, 149, 127, func(sum *big.Float) float32 { f, _ := sum.Float32(); return f })
	})
	t.Run("float64", func(t *testing.T) {
		compareWithBig(t, 53, 1074, 1023, func(sum *big.Float) float64 { f, _ := sum.Float64(); return f })
	})
}

func compareWithBig[T float](t *testing.T, precision, below, above int, round func(*big.Float) T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		terms, sum := make([]T, 1+random.IntN(9)), new(big.Float).SetPrec(2200)
		centre, spread := random.IntN(below+above)-below, 1<<random.IntN(11)
		for i := range terms {
			// Short significands make ties, and repeated terms cancel.
			significand := float64(random.Int64N(1<<precision)>>random.IntN(precision) | 1)
			terms[i] = T(math.Ldexp(significand, min(centre+random.IntN(spread), above-precision+1)))
			if i > 0 && random.IntN(4) == 0 {
				terms[i] = terms[random.IntN(i)]
			}
			terms[i] *= T(1 - 2*random.IntN(2))
			sum.Add(sum, big.NewFloat(float64(terms[i])))
		}
		expectSum(t, round(sum), terms...)
	}
}
