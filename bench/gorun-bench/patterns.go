package main

const (
	window  = 64   // messages that stream keeps in flight
	depth   = 1024 // receives that deepqueue posts
	stride  = 4    // strided sends every fourth element
	senders = 4    // goroutines on each side of threads
	volley  = 256  // messages that each of them sends in a step
)

var patterns = map[string]pattern{
	"pingpong":  {step: (*trial).pingpong, want: wantEcho, operations: 2, fromFirst: true},
	"stream":    {step: (*trial).stream, want: wantFirst, in: window, out: window, operations: window, fromFirst: true},
	"deepqueue": {step: (*trial).deepqueue, want: wantFirst, in: depth, out: depth, operations: depth, fromFirst: true},
	"threads":   {step: (*trial).threads, want: wantFirst, in: senders, out: senders, operations: senders * volley, fromFirst: true},
	"overlap":   {step: (*trial).overlap, want: wantFirst, fromFirst: true},
	"halo":      {step: (*trial).halo, want: wantLeft},
	"strided":   {step: (*trial).strided, want: wantStrided, in: stride, out: stride},

	"barrier":       {step: (*trial).barrier, want: wantNothing, check: (*trial).checkBarrier},
	"bcast":         {step: (*trial).bcast, want: wantBroadcast, out: perRank, operations: perRank},
	"reduce":        {step: (*trial).reduce, want: wantTotal, operations: perRank},
	"allreduce":     {step: (*trial).allreduce, want: wantTotal},
	"iallreduce":    {step: (*trial).iallreduce, want: wantTotal},
	"reducescatter": {step: (*trial).reduceScatter, want: wantShare, in: perRank},
	"scan":          {step: (*trial).scan, want: wantPrefix},
	"exscan":        {step: (*trial).exscan, want: wantBefore},
	"gather":        {step: (*trial).gather, want: wantGathered, out: perRank, operations: perRank},
	"gatherv":       {step: (*trial).gatherv, want: wantGathered, out: perRank, operations: perRank},
	"scatter":       {step: (*trial).scatter, want: wantTransposed, in: perRank, out: perRank, operations: perRank},
	"scatterv":      {step: (*trial).scatterv, want: wantTransposed, in: perRank, out: perRank, operations: perRank},
	"allgather":     {step: (*trial).allgather, want: wantGathered, out: perRank},
	"allgatherv":    {step: (*trial).allgatherv, want: wantGathered, out: perRank},
	"alltoall":      {step: (*trial).alltoall, want: wantTransposed, in: perRank, out: perRank},
	"alltoallv":     {step: (*trial).alltoallv, want: wantTransposed, in: perRank, out: perRank},
	"split":         {step: (*trial).split, want: wantPlace},
}

func only(where bool, value float64) float64 {
	if where {
		return value
	}
	return 0
}

func wantNothing(*trial, int) float64        { return 0 }
func wantEcho(t *trial, i int) float64       { return only(t.rank < 2, t.input(0, i)) }
func wantFirst(t *trial, i int) float64      { return only(t.rank == 1, t.input(0, i)) }
func wantLeft(t *trial, i int) float64       { return t.input(t.left(), i) }
func wantStrided(t *trial, i int) float64    { return only(i%stride == 0, wantLeft(t, i)) }
func wantGathered(t *trial, i int) float64   { return t.input(i/t.n, i%t.n) }
func wantBroadcast(t *trial, i int) float64  { return only(i/t.n != t.rank, wantGathered(t, i)) }
func wantTransposed(t *trial, i int) float64 { return t.input(i/t.n, t.rank*t.n+i%t.n) }
func wantTotal(t *trial, i int) float64      { return t.sum(t.size, i) }
func wantShare(t *trial, i int) float64      { return t.sum(t.size, t.rank*t.n+i) }
func wantPrefix(t *trial, i int) float64     { return t.sum(t.rank+1, i) }
func wantBefore(t *trial, i int) float64     { return t.sum(t.rank, i) }
func wantPlace(t *trial, i int) float64      { return only(i == 0, float64(1+(t.size-1-t.rank)/2)) }
