package control

import "time"

const (
	heartbeatEvery = time.Second

	// SilenceLimit is how long a stream may carry nothing before its other end counts as lost.
	SilenceLimit = 10 * time.Second
)

// KeepAlive sends heartbeats until the stream ends, and calls silent whenever none has come back
// for SilenceLimit. It counts beats and not time, so being suspended itself raises no alarm.
func (c *Conn) KeepAlive(silent func()) {
	ticker := time.NewTicker(heartbeatEvery)
	defer ticker.Stop()
	var received uint64
	var silence time.Duration
	for {
		select {
		case <-c.done:
			return
		case <-ticker.C:
		}
		c.Tell(&Heartbeat{})
		silence += heartbeatEvery
		if now := c.received.Load(); now != received {
			received, silence = now, 0
		} else if silence >= SilenceLimit {
			silence = 0
			silent()
		}
	}
}
