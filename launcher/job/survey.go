package job

import (
	"slices"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

// answerWait is how long a rank has to say what it is doing. One that is stopped never will.
const answerWait = time.Second

// wave is what some processes were doing at about one moment, by their ids.
type wave map[int]*control.Snapshot

// survey is a wave that is being collected.
type survey struct {
	answers  wave
	asked    int
	complete chan struct{}
}

// inJob reports whether a process can be asked what it is doing.
func (p *process) inJob() bool { return p.stage >= published && !p.gone() && p.world.assembled() }

func (j *job) surveyAll() wave {
	var all []*process
	j.locked(func() { all = slices.Clone(j.processes) })
	return j.survey(all...)
}

func (j *job) survey(processes ...*process) wave {
	s := &survey{answers: wave{}, complete: make(chan struct{})}
	var number uint64
	j.locked(func() {
		j.lastWave++
		number = j.lastWave
		j.surveys[number] = s
		for _, p := range processes {
			if p.inJob() {
				s.asked++
				p.tell(&control.Survey{Wave: number})
			}
		}
	})
	if s.asked > 0 {
		select {
		case <-s.complete:
		case <-time.After(answerWait + time.Duration(s.asked)*time.Millisecond):
		}
	}
	j.locked(func() { delete(j.surveys, number) })
	return s.answers
}

func (j *job) record(p *process, snapshot *control.Snapshot) {
	s, ok := j.surveys[snapshot.Wave]
	if !ok {
		return
	}
	if s.answers[p.id] = snapshot; len(s.answers) == s.asked {
		delete(j.surveys, snapshot.Wave)
		close(s.complete)
	}
}
