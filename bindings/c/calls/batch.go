package calls

import (
	"cmp"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// manner is how a call treats the requests that it is given.
type manner uint8

const (
	blocking manner = iota
	polling
	peeking // as polling, but the requests stay as they are
)

// batch is the requests of one call. They have been checked, so looking one up cannot fail.
type batch struct {
	array  RequestArray
	n      int
	manner manner

	stopped error // why the wait hook ended a wait
}

// open fills in a batch where it lies, since copying one would cost more than a test that finds nothing.
func (b *batch) open(n int, array RequestArray, m manner, results ...Address) (err error) {
	if err = checkArray(array.Address, n); err != nil {
		return err
	}
	for i := range n {
		if native := array.native(i); Requests.created(native) == nil {
			Requests.In(&err, native, true)
		}
	}
	for _, result := range results {
		NotNull(&err, int(result), "a pointer for a result")
	}
	if m != blocking {
		runErrands()
	}
	b.array, b.n, b.manner = array, n, m
	return err
}

func (b *batch) at(i int) *Request { return Requests.created(b.array.native(i)) }

// deliver gives the result of request i, which is collected.
func (b *batch) deliver(r *Request, i int, status Status) error {
	if b.manner == peeking {
		return r.report(status)
	}
	return r.complete(b.array, i, status)
}

// first returns the index of a collected request, or -1 if none is active or, unless the call waits, ready.
func (b *batch) first() (index int, anyActive bool) {
	if b.manner != blocking {
		return b.firstReady()
	}
	for i := range b.n {
		if r := b.at(i); r.active() {
			if anyActive = true; r.state == collected {
				return i, true
			}
		}
	}
	if !anyActive {
		return -1, false
	}
	index, b.stopped = core.WaitAny(host, b.n, func(i int) core.Request {
		if r := b.at(i); r.active() {
			return r.core
		}
		return core.Request{}
	})
	if b.stopped != nil {
		return -1, true
	}
	b.at(index).wait()
	return index, true
}

// firstReady asks the engine about several requests at a time, since each question polls the transports.
func (b *batch) firstReady() (index int, anyActive bool) {
	const together = 16
	for start := 0; start < b.n; start += together {
		var ids [together]engine.RequestID
		n := min(together, b.n-start)
		for i := range n {
			if r := b.at(start + i); r.active() {
				if anyActive, ids[i] = true, r.core.ID(); r.state == collected {
					return start + i, true
				}
			}
		}
		if i := rt.Engine().TestAny(ids[:n]); i >= 0 && b.at(start+i).test() {
			return start + i, true
		}
	}
	return -1, anyActive
}

// any completes one request, and reports whether it did or none is active.
func (b *batch) any(index Ints, status Status) (bool, error) {
	i, anyActive := b.first()
	if i >= 0 {
		index.Set(0, i)
		return true, b.deliver(b.at(i), i, status)
	}
	if index.Set(0, abi.Undefined); !anyActive {
		status.setEmpty()
	}
	return !anyActive, b.stopped
}

// some completes the requests that are ready.
func (b *batch) some(count, indices Ints, statuses Status) error {
	start, anyActive := b.first()
	if !anyActive {
		count.Set(0, abi.Undefined)
		return nil
	}
	if err := checkArray(indices.Address, b.n); err != nil {
		return err
	}
	results := outcomes{statuses: statuses}
	for i := start; i >= 0 && i < b.n; i++ {
		if r := b.at(i); r.active() && r.test() {
			indices.Set(results.n, i)
			results.add(b.deliver(r, i, results.next()))
		}
	}
	count.Set(0, results.n)
	return cmp.Or(b.stopped, results.err)
}

// all completes every request, or none if the call does not wait and one is not ready.
func (b *batch) all(statuses Status) (bool, error) {
	for i := 0; i < b.n && b.manner != blocking; i++ {
		if r := b.at(i); r.active() && !r.test() {
			return false, nil
		}
	}
	results := outcomes{statuses: statuses}
	for i := range b.n {
		r := b.at(i)
		switch {
		case r == sentRequest && statuses == 0 && b.manner != peeking:
			b.array.setNative(i, Requests.null)
		case !r.active():
			results.next().setEmpty()
			results.add(nil)
		case results.err != nil && !r.test():
			// After an error the others may never finish, and the program must hear of it.
			results.next().setError(abi.ErrPending)
			results.n++
		default:
			r.wait()
			results.add(b.deliver(r, i, results.next()))
		}
	}
	return true, results.err
}

// outcomes gathers the results of several requests. MPI_ERROR is written only if one has failed.
type outcomes struct {
	statuses Status
	n        int
	err      error
}

func (o *outcomes) next() Status { return o.statuses.at(o.n) }

func (o *outcomes) add(err error) {
	if err != nil || o.err != nil {
		o.record(err)
	}
	o.n++
}

func (o *outcomes) record(err error) {
	if err == nil {
		o.next().setError(abi.Success)
		return
	}
	if o.err == nil {
		o.err = &Error{code: abi.ErrInStatus, comm: commOf(err), err: err}
		for i := range o.n {
			o.statuses.at(i).setError(abi.Success)
		}
	}
	o.next().setError(codeOf(err))
}
