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

// installBinding installs one of gorun's packages, once, and returns the folder that it is in.
// The installer is given that folder and a copy of the source, since it builds in place.
func (s *suite) installBinding(language string, installer ...string) (string, error) {
	source, packages := filepath.Join(s.work, language+"-source"), filepath.Join(s.work, language)
	if _, err := os.Stat(packages); err == nil {
		return packages, nil
	}
	s.say("installing bindings/%s", language)
	if err := errors.Join(os.Mkdir(packages, 0o755), os.CopyFS(source, os.DirFS(s.inSource("bindings/"+language)))); err != nil {
		return packages, err
	}
	_, err := s.tool(slices.Concat([]string{"env", "GORUN_PREFIX=" + s.prefix}, installer, []string{packages, source})...)
	return packages, err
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
	packages, err := c.installBinding("python", "CC=cc", "LDSHARED=cc -shared",
		python, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-deps", "--target")
	if err != nil {
		c.say("%v", err) // its entrant will fail, and mpi4py is still worth running
	}
	return []entrant{
		c.inPython(mpi4pyOnGorun, c.gorun, "mpi4py", python),
		c.inPython("gorun Python", c.gorun, "gorun", "env", "PYTHONPATH="+packages, python),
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
	packages, err := c.installBinding("r", "R", "CMD", "INSTALL", "--no-docs", "-l")
	if err != nil {
		c.say("%v", err) // its entrant will fail
	}
	enter := func(name string, l *library, cluster string) entrant {
		return c.timed(name, l.role(), c.launch(l, sharedMemory, "env", "R_LIBS="+packages, "Rscript", c.inSource("bench/r/cluster.R"), cluster))
	}
	return []entrant{enter(gorunR, c.gorun, "gorun"), enter(libraries[1].name+" snow", libraries[1], "snow")}, nil
}
