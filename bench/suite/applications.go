package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// systemOpenMPI returns gorun and the library for which Debian builds its programs.
func (c *contest) systemOpenMPI() ([]*library, error) {
	for _, l := range c.peers {
		if l.system && l.family == openMPI {
			return []*library{c.gorun, l}, nil
		}
	}
	return nil, errors.New("it needs the packages openmpi-bin and libopenmpi-dev")
}

// sameBinary enters a program of the system on each library. Its one figure is in seconds.
func (c *contest) sameBinary(program, packageName string, seconds func(command []string) (float64, error)) ([]entrant, error) {
	if _, err := os.Stat(program); err != nil {
		return nil, fmt.Errorf("it needs the package %s", packageName)
	}
	libraries, err := c.systemOpenMPI()
	var entrants []entrant
	for _, l := range libraries {
		entrants = append(entrants, entrant{l.name, l.role(), func() (figures, error) {
			elapsed, err := seconds(c.launch(l, sharedMemory, program))
			if err != nil {
				return nil, err
			}
			return figures{c.workloads[0]: elapsed * 1e6}, nil
		}})
	}
	return entrants, err
}

// hpcc times the whole job, which must pass its own checks.
func (c *contest) hpcc() ([]entrant, error) {
	return c.sameBinary("/usr/bin/hpcc", "hpcc", func(command []string) (float64, error) {
		template, err := os.ReadFile(c.inSource("bench/inputs/hpccinf.txt"))
		if err != nil {
			return 0, err
		}
		folder, err := os.MkdirTemp(c.work, "hpcc")
		if err != nil {
			return 0, err
		}
		rows := min(c.size/2, 2)
		input := strings.NewReplacer("{order}", pick(c.effort, "400", "2000", "4000"),
			"{rows}", fmt.Sprint(rows), "{columns}", fmt.Sprint(c.size/rows)).Replace(string(template))
		if err := os.WriteFile(filepath.Join(folder, "hpccinf.txt"), []byte(input), 0o644); err != nil {
			return 0, err
		}
		began := time.Now()
		if _, err := c.execute(folder, command); err != nil {
			return 0, err
		}
		elapsed := time.Since(began)
		output, err := os.ReadFile(filepath.Join(folder, "hpccoutf.txt"))
		if err != nil {
			return 0, err
		}
		return elapsed.Seconds(), checkHPCC(string(output), c.size)
	})
}

var hpccComplaint = regexp.MustCompile(`.*(FAILED|\(failed\)|[1-9]\d* tests completed and failed|RandomAccess\w*_Errors=[1-9]).*`)

func checkHPCC(output string, ranks int) error {
	if complaint := hpccComplaint.FindString(output); complaint != "" {
		return fmt.Errorf("hpcc says %q", complaint)
	}
	if !strings.Contains(output, "\nSuccess=1\n") || !strings.Contains(output, fmt.Sprintf("\nCommWorldProcs=%d\n", ranks)) {
		return fmt.Errorf("hpcc does not report success on %d ranks", ranks)
	}
	return nil
}

// lammps takes the time of the simulation's loop, which must keep its energy.
func (c *contest) lammps() ([]entrant, error) {
	return c.sameBinary("/usr/bin/lmp", "lammps", func(command []string) (float64, error) {
		output, err := c.execute("", append(command, "-in", c.inSource("bench/inputs/melt.lammps"),
			"-log", "none", "-var", "steps", pick(c.effort, "20", "600", "3000")))
		if err != nil {
			return 0, err
		}
		return readLAMMPS(output, c.size)
	})
}

func readLAMMPS(output string, ranks int) (seconds float64, _ error) {
	_, timed, _ := strings.Cut(output, "the timed run:")
	_, timing, _ := strings.Cut(timed, "Loop time of ")
	_, energies, _ := strings.Cut(output, "\nenergy before and after: ")
	var used int
	var before, after float64
	_, timingErr := fmt.Sscanf(timing, "%g on %d procs", &seconds, &used)
	_, energyErr := fmt.Sscan(energies, &before, &after)
	if timingErr != nil || energyErr != nil || used != ranks {
		return 0, fmt.Errorf("LAMMPS does not report a run on %d ranks\n%s", ranks, output)
	}
	if !(math.Abs(after/before-1) < 0.005) {
		return 0, fmt.Errorf("the energy went from %g to %g", before, after)
	}
	return seconds, nil
}
