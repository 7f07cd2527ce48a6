package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

const (
	// cardsAtOnce makes one answer enough for a small job, and keeps a large one from sending every card to every rank.
	cardsAtOnce = 64

	// finishedEvery gathers the ranks that leave, so that n of them do not cost n squared messages.
	finishedEvery = 100 * time.Millisecond
)

// handle acts on a message from a host's agent, or from a rank behind it.
func (j *job) handle(h *host, message control.Message) {
	if h.lost {
		return
	}
	id := message.Process
	switch body := message.Body.(type) {
	case *control.Heartbeat:
		return
	case *control.Refusal:
		j.fail(&cause{text: fmt.Sprintf("on %s: %s", h.Name, body.Text), status: body.Status})
		return
	case *control.Output:
		id = body.Process
	case *control.Exited:
		id = body.Process
	case *control.Dropped:
		id = body.Process
	}
	if id < 0 || id >= len(j.processes) || j.processes[id].host != h {
		j.fail(&cause{text: fmt.Sprintf("on %s: a control message names process %d, which is not there", h.Name, id), status: 1})
		return
	}

	p := j.processes[id]
	switch body := message.Body.(type) {
	case *control.Output:
		j.print(p, message, body)
	case *control.Exited:
		j.exited(p, body)
	case *control.Dropped:
		j.dropped(p)
	case *control.Join:
		j.join(p)
	case *control.Publish:
		j.publish(p, message, body.Card)
	case *control.Lookup:
		p.answer(message, j.cardsAround(body.Process))
	case *control.Notice:
		if j.notices.admit(body.Text) {
			j.say(body.Text)
		}
		p.answer(message, &control.OK{})
	case *control.Name:
		p.answer(message, j.services.Serve(body))
	case *control.Spawn:
		go j.spawn(p, message, body)
	case *control.Snapshot:
		j.record(p, body)
	case *control.Trace:
		go j.trace(p, message, body, h.clockOffset)
	case *control.Leave:
		j.leave(p, message)
	case *control.Abort:
		j.abort(p, body)
		p.answer(message, &control.OK{})
	default:
		p.answer(message, control.AsRefusal(fmt.Errorf("unexpected control message %T", body)))
	}
}

func (j *job) join(p *process) {
	p.stage, p.world.joined = joined, true
	for _, failure := range j.failures {
		p.tell(failure)
	}
	j.checkAssembly(p.world)
}

func (j *job) publish(p *process, call control.Message, card []byte) {
	if p.stage != joined {
		p.answer(call, control.AsRefusal(errors.New("a rank publishes only once")))
		return
	}
	w := p.world
	p.stage, p.card, p.call = published, card, call
	if w.published++; !w.assembled() || w.withdrawn {
		return
	}
	for _, p := range w.ranks {
		p.answer(p.call, j.cardsAround(p.id))
	}
	if w.spawn != nil {
		j.processes[w.spawn.Process].answer(*w.spawn, &control.Spawned{First: w.first, Size: len(w.ranks)})
		w.spawn = nil
	}
}

func (w *world) assembled() bool { return w.published == len(w.ranks) }

func (j *job) cardsAround(id int) *control.Cards {
	found := &control.Cards{}
	first := min(max(id-id%cardsAtOnce, 0), len(j.processes))
	for _, p := range j.processes[first:min(first+cardsAtOnce, len(j.processes))] {
		if p.stage >= published {
			found.Cards = append(found.Cards, control.Card{Process: p.id, Host: p.host.number, HostName: p.host.Name, Bytes: p.card})
		}
	}
	return found
}

func (j *job) leave(p *process, call control.Message) {
	if p.stage >= leaving || p.dead != "" {
		p.answer(call, &control.OK{})
		return
	}
	p.stage, p.call = leaving, call
	if j.finished = append(j.finished, p.id); len(j.finished) == 1 {
		time.AfterFunc(finishedEvery, func() {
			j.locked(func() {
				j.tellRanks(&control.Finished{Processes: j.finished})
				j.finished = nil
			})
		})
	}
	j.settle(p.world)
}

// settle counts a rank that has left or died, and lets its world go after the last.
func (j *job) settle(w *world) {
	if w.settled++; w.settled < len(w.ranks) {
		return
	}
	for _, p := range w.ranks {
		if p.stage == leaving {
			p.stage = left
			p.answer(p.call, &control.OK{})
		}
	}
}

func (j *job) spawn(parent *process, call control.Message, request *control.Spawn) {
	inherited := parent.world.programs[parent.place.Program].Env
	var programs []Program
	var err error
	for _, p := range request.Programs {
		if len(p.Args) == 0 || p.Ranks < 1 {
			err = fmt.Errorf("cannot spawn %d ranks of %q", p.Ranks, strings.Join(p.Args, " "))
		}
		programs = append(programs, Program{Args: p.Args, Ranks: p.Ranks, Dir: p.Dir, Host: p.Host, Env: slices.Concat(inherited, p.Env)})
	}
	if len(programs) == 0 {
		err = errors.New("there is no program to spawn")
	}
	if err == nil {
		err = j.launch(programs, &call)
	}
	if err != nil {
		parent.answer(call, control.AsRefusal(err))
	}
}

func (j *job) trace(p *process, call control.Message, part *control.Trace, clockOffset time.Duration) {
	if j.TraceFile != "" {
		j.timeline.Add(p.id, fmt.Sprintf("%v on %s", p, p.host.Name), part, clockOffset)
	}
	p.answer(call, &control.OK{})
}
