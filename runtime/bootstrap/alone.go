package bootstrap

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/internal/hosts"
	"github.com/gorun-mpi/gorun/internal/settings"
)

// aloneJob is rank 0 of 1. To spawn, it starts a gorun to adopt it, and is from then on a rank like any other.
type aloneJob struct {
	info     Info
	adoption atomic.Pointer[adoption]

	mutex    sync.Mutex
	card     []byte
	observer Observer
}

func joinAlone() (Job, error) {
	chosen, settingsErr := settings.FromEnvironment()
	memory, memoryErr := control.NewMemory()
	if err := errors.Join(settingsErr, memoryErr); err != nil {
		memory.Close()
		return nil, err
	}
	around, _ := hosts.Around(os.Getenv) // a broken allocation harms only a spawn, which reports it
	job := &aloneJob{info: Info{
		Size: 1, Hosts: []int{0}, HostName: around.Hosts[0].Name, Networked: len(around.Hosts) > 1,
		Memory: memory, Ancestor: os.Getpid(), Settings: chosen,
	}}
	for _, host := range around.Hosts {
		job.info.Universe += cmp.Or(host.Slots, runtime.GOMAXPROCS(0))
	}
	_, _ = rand.Read(job.info.Secret[:])
	return job, nil
}

func (j *aloneJob) Info() *Info { return &j.info }

func (j *aloneJob) Publish(card []byte) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.card = card
	return nil
}

func (j *aloneJob) Lookup(id int) (Process, error) {
	if adopted := j.adoption.Load(); adopted != nil {
		return adopted.Lookup(id)
	}
	if id != 0 {
		return Process{}, errUnpublished(id)
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return Process{HostName: j.info.HostName, Card: j.card}, nil
}

func (j *aloneJob) Watch(observer Observer) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.observer = observer
	if adopted := j.adoption.Load(); adopted != nil {
		adopted.Watch(observer)
	}
}

func (j *aloneJob) Notice(text string) { printNotice(text) }

func (j *aloneJob) Spawn(ctx context.Context, request SpawnRequest) (first, size int, err error) {
	adopted, err := j.ensureAdopted()
	if err != nil {
		return 0, 0, err
	}
	return adopted.Spawn(ctx, request)
}

func (j *aloneJob) ensureAdopted() (*adoption, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if adopted := j.adoption.Load(); adopted != nil {
		return adopted, nil
	}
	adopted, err := beAdopted(&j.info, j.card)
	if err != nil {
		return nil, err
	}
	if j.observer != nil {
		adopted.Watch(j.observer)
	}
	j.adoption.Store(adopted)
	return adopted, nil
}

func (j *aloneJob) Leave() error {
	if adopted := j.adoption.Load(); adopted != nil {
		return adopted.Leave()
	}
	return nil
}

func (j *aloneJob) Abort(code int, reason string) {
	if adopted := j.adoption.Load(); adopted != nil {
		adopted.Abort(code, reason)
		adopted.Close()
		return
	}
	printNotice(reason)
}

func (j *aloneJob) Close() error {
	j.info.Memory.Close()
	if adopted := j.adoption.Load(); adopted != nil {
		return adopted.Close()
	}
	return nil
}
