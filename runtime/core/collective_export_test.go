package core

// CollectiveHoldings returns this rank's share of its boards in bytes, and how many accounts it has.
func (rt *Runtime) CollectiveHoldings() (held int64, accounts int) {
	r := &rt.collectives
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.held.Load(), len(r.accounts)
}
