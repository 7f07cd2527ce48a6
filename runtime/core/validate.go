package core

// CheckSend returns what is wrong with a send's rank and tag, for callers that must say so before
// the send starts or completes.
func (c *Comm) CheckSend(to, tag int) error {
	if c.canSend(to, tag) {
		return nil
	}
	return c.Fail("Send", to, tag, c.checkSend(to, tag))
}

// CheckRecv is CheckSend for a receive.
func (c *Comm) CheckRecv(from, tag int) error {
	_, _, err := c.source(from, tag)
	return c.Fail("Recv", from, tag, err)
}
