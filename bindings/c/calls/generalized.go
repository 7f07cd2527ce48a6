package calls

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
)

// generalized is an operation that the program carries out itself.
type generalized struct {
	queryFunction, freeFunction, cancelFunction Address
	extra                                       Address

	done      chan struct{}
	completed atomic.Bool
	halfGone  atomic.Bool // the first of MPI_Grequest_complete and MPI_Request_free has happened
}

// GrequestStart makes a generalized request.
func GrequestStart(query, free, cancel, extra Address) (*Request, error) {
	g := &generalized{queryFunction: query, freeFunction: free, cancelFunction: cancel, extra: extra, done: make(chan struct{})}
	r := self.started(self.core.Go(func(context.Context) error {
		<-g.done
		return nil
	}))
	r.generalized = g
	return r, nil
}

// GrequestComplete says that a generalized request's operation is over.
func GrequestComplete(r *Request) error {
	g, task := r.generalized, r.core // a thread that waits for r may soon recycle it
	if g == nil || g.completed.Swap(true) {
		return fail(abi.ErrRequest, "the request is not a generalized one, or is complete already")
	}
	freed := g.halfGone.Swap(true)
	close(g.done)
	if freed {
		return g.end(r)
	}
	// A test that follows at once must succeed.
	for {
		if _, done, _ := task.Peek(); done {
			return nil
		}
		runtime.Gosched()
	}
}

// abandon is MPI_Request_free. The request lives until it is also complete.
func (g *generalized) abandon(r *Request) error {
	if g.halfGone.Swap(true) {
		return g.end(r)
	}
	return nil
}

func (g *generalized) end(r *Request) error {
	r.core.Detach()
	r.recycle()
	return g.free()
}

func (g *generalized) query(status Status) error {
	// The function gets a status of its own: the program's may be ignored, and keeps its MPI_ERROR.
	memory := make([]byte, library.Status.Size)
	var pinner runtime.Pinner
	pinner.Pin(&memory[0])
	defer pinner.Unpin()
	own := Status(addressOf(memory))
	own.setEmpty()
	err := g.invoke(g.queryFunction, "query", Address(own))
	if status != 0 {
		own.field(errorField).store(4, status.field(errorField).load(4))
		copy(Address(status).bytes(len(memory)), memory)
	}
	return err
}

func (g *generalized) free() error { return g.invoke(g.freeFunction, "free", 0) }

func (g *generalized) cancel() error {
	return g.invoke(g.cancelFunction, "cancel", Truth(g.completed.Load()))
}

func (g *generalized) invoke(function Address, name string, argument any) error {
	if function == 0 {
		return nil
	}
	return failCallback(library.Invoke(function, g.extra, argument), "the request's "+name+" function")
}
