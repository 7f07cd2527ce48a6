package engine

// In a rendezvous only the envelope travels until a receive has matched it. The receiver then
// fetches the message, if the link and both buffers allow, or else asks for it in frames.

func (e *Engine) sendOffer(r *request) bool {
	p := r.peer
	if p.finished {
		e.complete(r, ErrRankFinished)
		return true
	}
	if !r.exposed && p.direct != nil && r.buffer.packer == nil && r.size > 0 {
		r.region, r.exposed = p.direct.Expose(r.buffer.Bytes)
	}
	e.offer = offer{size: int64(r.size), send: r.id, region: r.region}
	if r.exposed {
		e.offer.exposed = 1
	}
	if !e.transmit(p, frameOffer.carrying(&r.envelope), e.offer.bytes(), false) {
		return false
	}
	r.state = offered
	return true
}

func (e *Engine) conceal(r *request) {
	if r.exposed {
		r.exposed = false
		r.peer.direct.Conceal(r.region)
	}
}

// take starts to bring an offered message into the receive that matched it.
func (e *Engine) take(r *request, o *offer) {
	p, id := r.peer, r.id
	r.partner, r.length = o.send, min(r.size, r.buffer.Size())
	if err := e.reach(p); err != nil {
		if e.requests.pending(id) != nil {
			e.complete(r, err)
		}
		return
	}
	switch {
	case r.length == 0:
		e.taken(r)
	case o.exposed != 0 && p.direct != nil && r.buffer.packer == nil:
		r.state = fetching
		p.direct.Fetch(r.buffer.Bytes[:r.length], o.region, r.id)
	default:
		e.accept(r)
	}
}

func (e *Engine) accept(r *request) {
	r.state = filling
	e.post(r.peer, frameAccept.header(r.partner, r.id, uint64(r.length)), nil)
}

func (e *Engine) taken(r *request) {
	e.post(r.peer, frameTaken.header(r.partner, 0, 0), nil)
	e.complete(r, nil)
}

// Fetched ends a direct copy. It is part of [transport.Sink].
func (e *Engine) Fetched(ticket uint64, err error) {
	switch r := e.requests.pending(ticket); {
	case r == nil:
	case err != nil:
		e.accept(r)
	default:
		e.taken(r)
	}
}

func (e *Engine) onAccept(p *peer, send, receive uint64, length int) bool {
	r := e.expecting(p, send, offered)
	if r == nil {
		return p.finished // its offers were given up
	}
	if length <= 0 || length > r.size || receive == 0 {
		return false
	}
	e.conceal(r)
	r.state, r.partner, r.length = pushing, receive, length
	p.pushes.push(outgoing{send: r.id})
	e.congest(p)
	return true
}

func (e *Engine) onTaken(p *peer, send uint64) {
	if r := e.expecting(p, send, offered); r != nil {
		e.complete(r, nil)
	}
}

// onCancel says nothing if the offer has been matched: the transfer itself is then the answer.
func (e *Engine) onCancel(p *peer, k key, send uint64) {
	if m := e.arrived.findOffer(k, p, send); m != nil && send != 0 {
		e.arrived.remove(m)
		e.messages.put(m)
		e.post(p, frameCancelled.header(send, 0, 0), nil)
	}
}

func (e *Engine) onCancelled(p *peer, send uint64) {
	if r := e.expecting(p, send, offered); r != nil && r.withdrawal != nil {
		e.complete(r, r.withdrawal)
	}
}
