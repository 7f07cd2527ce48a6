package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

const statusPurpose = "status"

// serveStatus tells each process of this user that connects what the job is doing.
func (j *job) serveStatus() {
	listener, err := control.Listen(statusPurpose)
	if err != nil {
		j.say("warning: `gorun status` will not find this job: " + err.Error())
		return
	}
	context.AfterFunc(j.ctx, func() { listener.Close() })
	for {
		socket, err := control.Accept(listener)
		if err != nil {
			return
		}
		go func() {
			defer socket.Close()
			picture := j.picture(j.surveyAll())
			fmt.Fprintf(socket, "%s\n  %s\n", j.headline(), strings.ReplaceAll(picture, "\n", "\n  "))
		}()
	}
}

func (j *job) headline() string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	name := fmt.Sprintf("spawned by process %d", j.Adopted)
	if args := j.Programs[0].Args; len(args) > 0 {
		name = args[0]
	}
	return fmt.Sprintf("job %d (%s), running for %v: %s", os.Getpid(), name, time.Since(j.began).Round(time.Second),
		strings.Join(abridge(strings.Split(whereRanksRun(j.worlds[0]), "; "), 4), "; "))
}

// Status writes what this user's jobs are doing: those with these pids, or else all that were started on this host.
func Status(pids []int, out io.Writer) error {
	listeners, err := control.Listeners(statusPurpose)
	if err != nil {
		return err
	}
	var found []int
	for _, listener := range listeners {
		if len(pids) > 0 && !slices.Contains(pids, listener.PID) {
			continue
		}
		socket, err := control.Dial(listener.Address)
		if err != nil {
			continue // it has just ended
		}
		found = append(found, listener.PID)
		_ = socket.SetDeadline(time.Now().Add(10 * time.Second))
		if _, err := io.Copy(out, socket); err != nil {
			fmt.Fprintf(out, "job %d does not answer; it may be suspended\n", listener.PID)
		}
		socket.Close()
	}
	for _, pid := range pids {
		if !slices.Contains(found, pid) {
			return fmt.Errorf("process %d is not a running gorun of yours", pid)
		}
	}
	if len(found) == 0 {
		return errors.New("no job of yours is running; ask on the host where gorun was started")
	}
	return nil
}
