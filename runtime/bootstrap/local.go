package bootstrap

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
)

// Local returns the jobs of n ranks that are goroutines of this process. A test may change their
// Info before it opens them. A rank that aborts, or closes without leaving, counts as dead.
func Local(n int) []Job {
	world := &localWorld{}
	world.changed.L = &world.mutex
	var secret [32]byte
	rand.Read(secret[:])
	hosts := make([]int, n)
	jobs := make([]Job, n)
	for rank := range n {
		job := &localJob{world: world, info: Info{
			Rank: rank, Size: n, Hosts: hosts, HostName: "localhost", LocalRank: rank, Universe: n,
			Crowded: true, InProcess: true, Secret: secret,
		}}
		job.info.Settings.Survive = true // there is no launcher to end the others
		job.info.Settings.Transports = []string{"inproc"}
		world.ranks = append(world.ranks, job)
		jobs[rank] = job
	}
	return jobs
}

type localWorld struct {
	mutex   sync.Mutex
	changed sync.Cond
	ranks   []*localJob
	news    []func(Observer)
}

type localJob struct {
	world    *localWorld
	info     Info
	watching sync.WaitGroup

	// The world's mutex guards these.
	card                          []byte
	published, left, dead, closed bool
}

// update makes a change, and then waits until every living rank is ready.
func (w *localWorld) update(change func(), ready func(*localJob) bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change()
	w.changed.Broadcast()
	for _, job := range w.ranks {
		for ready != nil && !ready(job) && !job.dead {
			w.changed.Wait()
		}
	}
}

func (j *localJob) Info() *Info { return &j.info }

func (j *localJob) Publish(card []byte) error {
	j.world.update(func() { j.card, j.published = card, true }, func(other *localJob) bool { return other.published })
	return nil
}

func (j *localJob) Lookup(id int) (Process, error) {
	j.world.mutex.Lock()
	defer j.world.mutex.Unlock()
	if id < 0 || id >= len(j.world.ranks) || !j.world.ranks[id].published {
		return Process{}, errUnpublished(id)
	}
	other := j.world.ranks[id]
	return Process{Host: other.info.Hosts[id], HostName: other.info.HostName, Card: other.card}, nil
}

func (j *localJob) Watch(observer Observer) {
	w := j.world
	j.watching.Go(func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		for heard := 0; !j.closed; {
			if heard == len(w.news) {
				w.changed.Wait()
				continue
			}
			tell := w.news[heard]
			heard++
			w.mutex.Unlock()
			tell(observer)
			w.mutex.Lock()
		}
	})
}

func (j *localJob) Notice(text string) { printNotice(text) }

func (j *localJob) Spawn(context.Context, SpawnRequest) (first, size int, err error) {
	return 0, 0, errors.New("ranks that are goroutines cannot spawn")
}

func (j *localJob) Leave() error {
	j.world.update(func() {
		j.left = true
		j.world.news = append(j.world.news, func(o Observer) { o.Finished(j.info.Rank) })
	}, func(other *localJob) bool { return other.left })
	return nil
}

func (j *localJob) Abort(_ int, reason string) { j.world.update(func() { j.die(reason) }, nil) }

func (j *localJob) die(cause string) {
	if !j.dead && !j.left {
		j.dead = true
		j.world.news = append(j.world.news, func(o Observer) { o.Failed(j.info.Rank, cause) })
	}
}

func (j *localJob) Close() error {
	j.world.update(func() {
		j.die("it ended without finishing")
		j.closed = true
	}, nil)
	j.watching.Wait()
	return nil
}
