package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

const (
	mpi4pyOnGorun = "gorun mpi4py"
	gorunR        = "gorun R"
)

// mpi4py returns the first Open MPI that has a Python with mpi4py and NumPy, and that Python.
func (c *contest) mpi4py() (*library, string, error) {
	const probe = "import importlib.util as u; assert u.find_spec('mpi4py') and u.find_spec('numpy')"
	for _, l := range c.peers {
		python := filepath.Join(filepath.Dir(l.launcher), "python3")
		if _, err := c.tool(python, "-c", probe); err == nil && l.family == openMPI {
			return l, python, nil
		}
	}
	return nil, "", errors.New("it needs an Open MPI with mpi4py and NumPy")
}

func (c *contest) inPython(name string, l *library, api string, python ...string) entrant {
	command := c.launch(l, sharedMemory, slices.Concat(python, []string{c.inSource("bench/python/bench.py")})...)
	return c.timed(name, l.role(), command, c.batchFlag("--api", api)...)
}

func (c *contest) values() ([]entrant, error) {
	l, python, err := c.mpi4py()
	if err != nil {
		return nil, err
	}
	return []entrant{c.inGo("gorun values", sharedMemory, "values"), c.inPython(l.name+" pickle", l, "pickle", python)}, nil
}

func (c *contest) python() ([]entrant, error) {
	l, python, err := c.mpi4py()
	if err != nil {
		return nil, err
	}
	return []entrant{
		c.inPython(mpi4pyOnGorun, c.gorun, "mpi4py", python),
		c.inPython("gorun Python", c.gorun, "gorun", "env", "PYTHONPATH="+c.inSource("bindings/python"), python),
		c.inPython(l.name+" mpi4py", l, "mpi4py", python),
	}, nil
}

func (c *contest) rClusters() ([]entrant, error) {
	if _, err := c.tool("Rscript", "-e", `for (p in c("snow", "Rmpi")) find.package(p)`); err != nil {
		return nil, errors.New("it needs the packages r-cran-snow and r-cran-rmpi")
	}
	libraries, err := c.systemOpenMPI()
	if err != nil {
		return nil, err
	}
	packages := filepath.Join(c.work, "r")
	if err := os.MkdirAll(packages, 0o755); err != nil {
		return nil, err
	}
	enter := func(name string, l *library, cluster string) entrant {
		return c.timed(name, l.role(), c.launch(l, sharedMemory, "env", "R_LIBS="+packages, "Rscript", c.inSource("bench/r/cluster.R"), cluster))
	}
	return []entrant{enter(gorunR, c.gorun, "gorun"), enter(libraries[1].name+" snow", libraries[1], "snow")}, nil
}
