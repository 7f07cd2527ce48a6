package job

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/launcher/program"
	"github.com/gorun-mpi/gorun/launcher/remote"
)

// This file finds a world's programs, and gets them to the hosts that lack them.

// file is a program as gorun's own host has it.
type file struct {
	path   string                 // empty if only other hosts may have it
	digest func() (string, error) // nil unless a host that lacks it is sent a copy
}

func (j *job) findFiles(programs []Program) ([]file, error) {
	files := make([]file, len(programs))
	for i, p := range programs {
		if len(p.Args) == 0 {
			continue
		}
		path, onPath, err := j.findFile(p)
		if err != nil {
			return nil, err
		}
		files[i].path = path
		if path != "" && !onPath { // what is installed seldom runs without the rest of its package
			files[i].digest = sync.OnceValues(func() (string, error) { return remote.Digest(path) })
		}
	}
	return files, nil
}

// findFile looks from the program's working folder, and then from gorun's.
func (j *job) findFile(p Program) (path string, onPath bool, err error) {
	here, _ := filepath.Abs(".")
	for _, dir := range []string{p.Dir, here} {
		if path, onPath, err := program.Find(p.Args[0], dir, slices.Concat(os.Environ(), p.Env)); err == nil && (onPath || !program.IsGoSource(path)) {
			return path, onPath, nil
		}
		if source := program.In(dir, p.Args[0]); program.IsGoSource(source) {
			path, err := program.Build(j.ctx, source)
			return path, false, err
		}
	}
	return "", false, nil
}

// prepare gets a host ready. A program that it lacks is first looked for in its cache, and then sent.
func (j *job) prepare(h *host, plan control.Prepare, files []file) error {
	if err := j.connect(h); err != nil {
		return err
	}
	plan.Host, plan.HostName, plan.Programs = h.number, h.Name, slices.Clone(plan.Programs)
	shipped := make([]bool, len(files))
	for {
		prepared, err := control.Await[control.Prepared](j.ctx, h.conn.Ask(&plan))
		if err != nil {
			return j.blame(h, err)
		} else if prepared.Lacks == nil {
			return nil
		}
		switch wanted := &plan.Programs[prepared.Program]; {
		case files[prepared.Program].digest == nil || shipped[prepared.Program]:
			err = prepared.Lacks
		case wanted.Digest == "":
			wanted.Digest, err = files[prepared.Program].digest()
		default:
			shipped[prepared.Program], err = true, j.ship(h, wanted)
		}
		if err != nil {
			return j.blame(h, err)
		}
	}
}

func (j *job) ship(h *host, wanted *control.Program) error {
	source, err := os.Open(wanted.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	buffer := make([]byte, 1<<20)
	for {
		n, readErr := source.Read(buffer)
		err := h.conn.Call(&control.Ship{Digest: wanted.Digest, Name: filepath.Base(wanted.Path), Bytes: buffer[:n]})
		if readErr != nil && readErr != io.EOF {
			return readErr
		} else if err != nil || n == 0 {
			return err
		}
	}
}
