package calls

// Wait completes a request.
func Wait(request RequestArray, status Status) error {
	r, err := only(request, true)
	if !r.active() {
		status.setEmpty()
		return err
	}
	r.wait()
	return r.complete(request, 0, status)
}

// Test completes a request if it is ready.
func Test(request RequestArray, flag Ints, status Status) error {
	r, err := only(request, true)
	if err != nil {
		return err
	}
	if ready, err := look(r, flag, status); !ready {
		return err
	}
	return r.complete(request, 0, status)
}

// RequestGetStatus is Test, but leaves the request as it is.
func RequestGetStatus(r *Request, flag Ints, status Status) error {
	if ready, err := look(r, flag, status); !ready {
		return err
	}
	return r.report(status)
}

// look sets the flag of a test, and reports whether the request has a result to give.
func look(r *Request, flag Ints, status Status) (ready bool, err error) {
	if NotNull(&err, int(flag.Address), "flag"); err != nil {
		return false, err
	}
	if !r.active() {
		flag.Set(0, 1)
		status.setEmpty()
		return false, nil
	}
	runErrands()
	ready = r.test()
	flag.Set(0, Truth(ready))
	return ready, nil
}

// Waitall completes all requests.
func Waitall(n int, requests RequestArray, statuses Status) error {
	var b batch
	err := b.open(n, requests, blocking)
	if err == nil {
		_, err = b.all(statuses)
	}
	return err
}

// Testall completes all requests if they are all ready.
func Testall(n int, requests RequestArray, flag Ints, statuses Status) error {
	return lookAtAll(polling, n, requests, flag, statuses)
}

// RequestGetStatusAll is Testall, but leaves the requests as they are.
func RequestGetStatusAll(n int, requests RequestArray, flag Ints, statuses Status) error {
	return lookAtAll(peeking, n, requests, flag, statuses)
}

func lookAtAll(m manner, n int, requests RequestArray, flag Ints, statuses Status) error {
	var b batch
	err := b.open(n, requests, m, flag.Address)
	if err != nil {
		return err
	}
	done, err := b.all(statuses)
	flag.Set(0, Truth(done))
	return err
}

// Waitany completes one request.
func Waitany(n int, requests RequestArray, index Ints, status Status) error {
	var b batch
	err := b.open(n, requests, blocking, index.Address)
	if err == nil {
		_, err = b.any(index, status)
	}
	return err
}

// Testany completes one request if any is ready.
func Testany(n int, requests RequestArray, index, flag Ints, status Status) error {
	return lookAtAny(polling, n, requests, index, flag, status)
}

// RequestGetStatusAny is Testany, but leaves the requests as they are.
func RequestGetStatusAny(n int, requests RequestArray, index, flag Ints, status Status) error {
	return lookAtAny(peeking, n, requests, index, flag, status)
}

func lookAtAny(m manner, n int, requests RequestArray, index, flag Ints, status Status) error {
	var b batch
	err := b.open(n, requests, m, index.Address, flag.Address)
	if err != nil {
		return err
	}
	done, err := b.any(index, status)
	flag.Set(0, Truth(done))
	return err
}

// Waitsome completes at least one request.
func Waitsome(n int, requests RequestArray, count, indices Ints, statuses Status) error {
	return lookAtSome(blocking, n, requests, count, indices, statuses)
}

// Testsome completes the requests that are ready.
func Testsome(n int, requests RequestArray, count, indices Ints, statuses Status) error {
	return lookAtSome(polling, n, requests, count, indices, statuses)
}

// RequestGetStatusSome is Testsome, but leaves the requests as they are.
func RequestGetStatusSome(n int, requests RequestArray, count, indices Ints, statuses Status) error {
	return lookAtSome(peeking, n, requests, count, indices, statuses)
}

func lookAtSome(m manner, n int, requests RequestArray, count, indices Ints, statuses Status) error {
	var b batch
	err := b.open(n, requests, m, count.Address)
	if err != nil {
		return err
	}
	return b.some(count, indices, statuses)
}
