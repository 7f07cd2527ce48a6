package output

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOthersWaitForAnUnfinishedLineByItsKind(t *testing.T) {
	long := strings.Repeat("x", longLine+1)
	for _, c := range []struct {
		start string
		wait  time.Duration
	}{{"done\n", 0}, {"name? ", patience}, {long, longPatience}, {long + "\r50%", patience}} {
		synctest.Test(t, func(t *testing.T) {
			var text strings.Builder
			p := &Printer{writer: &text, interrupted: map[int]bool{}}
			p.Print(Chunk{Source: 0, Bytes: []byte(c.start)})
			p.Print(Chunk{Source: 1, Tag: "[1] ", Bytes: []byte("other\n")})
			began := time.Now()
			p.write(p.next())
			p.write(p.next())
			want := strings.TrimSuffix(c.start, "\n") + "\n[1] other\n"
			if waited := time.Since(began); waited != c.wait || text.String() != want {
				t.Errorf("after %.20q the other rank waited %v, want %v, and the output ends %q", c.start, waited, c.wait, text.String()[text.Len()-12:])
			}
		})
	}
}
