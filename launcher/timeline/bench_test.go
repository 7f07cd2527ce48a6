package timeline

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

// BenchmarkTracedHeat runs whole jobs of the heat example, with and without --trace in turn.
func BenchmarkTracedHeat(b *testing.B) {
	dir := b.TempDir()
	if said, err := exec.Command("go", "build", "-o", dir, "../gorun", "../../examples/heat").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, said)
	}
	for _, size := range [][2]string{{"256", "200"}, {"256", "10000"}, {"512", "1000"}, {"1024", "1000"}} {
		b.Run("side="+size[0]+"/steps="+size[1], func(b *testing.B) {
			seconds := func(flags ...string) float64 {
				began := time.Now()
				args := append(flags, "-np", "2", filepath.Join(dir, "heat"), "-side", size[0], "-steps", size[1])
				if said, err := exec.Command(filepath.Join(dir, "gorun"), args...).CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, said)
				}
				return time.Since(began).Seconds()
			}
			var plain, traced []float64
			for b.Loop() {
				plain, traced = append(plain, seconds()), append(traced, seconds("--trace", filepath.Join(b.TempDir(), "trace")))
			}
			median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
			b.ReportMetric(1e9*median(plain), "ns/op")
			b.ReportMetric(100*(median(traced)/median(plain)-1), "%-overhead")
		})
	}
}

// BenchmarkWriteMessage is what gorun spends on the two calls of one message.
func BenchmarkWriteMessage(b *testing.B) {
	const messages = 2048
	w, err := Create(filepath.Join(b.TempDir(), "trace"), time.Unix(0, 0))
	if err != nil {
		b.Fatal(err)
	}
	parts := [2]control.Trace{{Names: []string{"Send"}}, {Names: []string{"Recv"}}}
	for i := range int64(messages) {
		parts[0].Add(control.Span{Kind: control.SpanSend, Start: 1e9 + i*1000, End: 1e9 + i*1000 + 300, Peer: 1, Bytes: 2048})
		parts[1].Add(control.Span{Kind: control.SpanReceive, Start: 1e9 + i*1000, End: 1e9 + i*1000 + 600, Bytes: 2048})
	}
	var later time.Duration
	for b.Loop() {
		later += messages * time.Microsecond
		w.Add(0, "", &parts[0], -later)
		w.Add(1, "", &parts[1], -later)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*messages), "ns/op")
	if _, err := w.Close(); err != nil {
		b.Fatal(err)
	}
}
