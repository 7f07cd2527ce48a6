package engine

// Credit bounds the eager messages that a peer may have waiting here. A sender spends it, and gets
// it back on the headers of whatever travels the other way once the messages are received. Only
// when it says that it is running short is a frame sent for that alone. Without credit it offers.
const (
	creditUnit = 16 << 10
	maxGrant   = 255 // units in one header

	creditBudget = 64 << 20 // for all peers together, unless that leaves each less than leastWindow
	leastWindow  = 128 << 10
	mostWindow   = 8 << 20

	messageOverhead = 320 // about what a waiting message takes beyond its payload
)

func creditWindow(peers int) int {
	return min(max(creditBudget/max(peers, 1), leastWindow), mostWindow)
}

// cost is the credit that an eager message takes.
func cost(size int) int { return size + messageOverhead }

// creditBits returns the header bits that repay a peer, and say whether we are short ourselves.
func (e *Engine) creditBits(p *peer) (bits uint64, repaid int) {
	units := min(p.owed/creditUnit, maxGrant)
	bits = uint64(units) << grantShift
	if p.credit < e.window/2 {
		bits |= hungryBit
	}
	return bits, units * creditUnit
}

func (e *Engine) repayIfHungry(p *peer) {
	if p.hungry && p.owed >= 2*creditUnit && p.backlog.empty() {
		e.post(p, frameEmpty.header(0, 0, 0), nil)
	}
}
