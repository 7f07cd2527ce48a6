package reduce

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testenv"
)

// The oracle is C: the processor's own x87 unit, and the compiler's library for binary128.
func TestLongDoubleMatchesC(t *testing.T) {
	if runtime.GOOS != "linux" || os.Getenv(emulated) != "" {
		t.Skip("needs a native C compiler for Linux")
	}
	formats := map[longFormat]string{binary128: "_Float128", hostLongFormat(): "long double"}
	for f, name := range formats {
		oracle := filepath.Join(t.TempDir(), "oracle")
		build := exec.Command(testenv.Program(t, "gcc"), "-O1", "-ffp-contract=off", "-DREAL="+name, "-o", oracle, "testdata/longdouble.c")
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		output, err := exec.Command(oracle).Output()
		rows := elements[[10]longDouble](output)
		if err != nil || len(rows) < 1000 {
			t.Fatalf("the oracle gave %d rows: %v", len(rows), err)
		}
		for _, row := range rows {
			x, y := row[0], row[2]
			got := []longDouble{
				f.binary(x, y, longFormat.add), f.binary(x, y, longFormat.mul),
				f.binary(x, y, longFormat.min), f.binary(x, y, longFormat.max), {}, {},
			}
			f.prodComplex(bytesOf(got[4:]...), bytesOf(row[0:2]...), bytesOf(row[2:4]...))
			for i, want := range row[4:] {
				if p, q := f.split(got[i]), f.split(want); p != q && (!f.isNaN(p) || !f.isNaN(q)) {
					t.Fatalf("%s: result %d of %x is %x, want %x", name, i, row[:4], got[i], want)
				}
			}
		}
	}
}

func TestLongDoubleLocations(t *testing.T) {
	f := hostLongFormat()
	at := func(negative bool, magnitude uint64, index int32) []byte {
		return bytesOf(longPair{value: f.round(negative, []uint64{magnitude}, 0), index: index})
	}
	for _, c := range []struct {
		operator   Operator
		a, b, want []byte
	}{
		{MinLoc, at(true, 2, 0), at(true, 3, 1), at(true, 3, 1)},
		{MaxLoc, at(true, 9, 0), at(false, 3, 1), at(false, 3, 1)},
		{MaxLoc, at(false, 3, 4), at(false, 3, 1), at(false, 3, 1)},
		{MinLoc, at(true, 0, 4), at(false, 0, 1), at(false, 0, 1)},
	} {
		if mustOp(t, c.operator, LongDoubleInt32).Apply(c.a, c.a, c.b); !bytes.Equal(c.a, c.want) {
			t.Errorf("%v gave %x, want %x", c.operator, c.a, c.want)
		}
	}
}
