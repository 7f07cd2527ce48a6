package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A library is gorun or one of its peers.
type library struct {
	name     string
	family   family
	version  string
	launcher string
	bench    string // bench/c, built against it
	system   bool   // installed by the distribution, so its hpcc, LAMMPS and Rmpi are built for it
}

type family string

const (
	gorun   family = "gorun"
	openMPI family = "Open MPI"
	mpich   family = "MPICH"
)

func (l *library) role() role {
	if l.family == gorun {
		return ours
	}
	return peer
}

// isCoveredBy reports whether l would add nothing to a known peer. Open MPI 4 beats 5 in some
// cases, so each version runs. One MPICH is enough.
func (l *library) isCoveredBy(known *library) bool {
	return known.name == l.name || known.family == mpich && l.family == mpich
}

// prepare builds gorun from this tree, and the C benchmark for it and for every peer.
func (s *suite) prepare() (err error) {
	if s.prefix == "" {
		s.say("building gorun")
		if _, err := s.tool("make", "-C", s.source, "BUILD=build"); err != nil {
			return fmt.Errorf("building gorun: %w", err)
		}
		s.prefix = s.inSource("build")
	}
	if s.prefix, err = filepath.Abs(s.prefix); err != nil {
		return err
	}
	if _, err := os.Stat(s.installed("gorun-bench")); err != nil {
		return fmt.Errorf("--prefix is not an installation of gorun: %w", err)
	}
	s.gorun = &library{name: "gorun", family: gorun, launcher: s.installed("gorun")}
	if s.gorun.version, err = s.tool("git", "-C", s.source, "describe", "--always", "--dirty"); err != nil {
		s.gorun.version = "outside git"
	}
	if err := s.compile(s.gorun, s.installed("mpicc")); err != nil {
		s.say("%v", err) // its entrants will fail, and the others are still worth running
	}
	for _, launcher := range append(s.condaLaunchers(), "mpiexec.openmpi", "mpiexec.mpich", "mpiexec") {
		if err := s.addPeer(launcher); err != nil {
			s.say("passing over %s: %v", launcher, err)
		}
	}
	if len(s.peers) == 0 {
		return errors.New("found neither Open MPI nor MPICH, nor micromamba to install them; `gorun -np N gorun-bench sweep` needs no peer")
	}
	return nil
}

func (s *suite) installed(program string) string { return filepath.Join(s.prefix, "bin", program) }

func (s *suite) inSource(path string) string { return filepath.Join(s.source, path) }

func (s *suite) condaLaunchers() (launchers []string) {
	for _, p := range [][2]string{{"ompi5", "openmpi=5"}, {"mpich5", "mpich=5"}} {
		prefix := filepath.Join(s.peersFolder, p[0])
		launcher := filepath.Join(prefix, "bin/mpiexec")
		if _, err := os.Stat(launcher); err != nil && !s.noInstall {
			s.say("installing %s from conda-forge in %s", p[1], prefix)
			if _, err := s.tool("micromamba", "create", "--yes", "--prefix", prefix, "--override-channels",
				"--channel", "conda-forge", p[1], "mpi4py", "numpy", "python=3.12"); err != nil {
				s.say("cannot install it: %v", err)
			}
		}
		launchers = append(launchers, launcher)
	}
	return launchers
}

var banners = map[family]*regexp.Regexp{
	openMPI: regexp.MustCompile(`\((?:Open MPI|OpenRTE)\) (\S+)`),
	mpich:   regexp.MustCompile(`HYDRA build details:\s+Version:\s+(\S+)`),
}

// addPeer adds the library of a launcher, unless that is absent or adds nothing.
func (s *suite) addPeer(name string) error {
	launcher, err := exec.LookPath(name)
	if err != nil {
		return nil
	}
	banner, err := s.tool(launcher, "--version")
	for family, pattern := range banners {
		match := pattern.FindStringSubmatch(banner)
		if match == nil {
			continue
		}
		folder, file := filepath.Split(launcher)
		l := &library{name: string(family) + " " + match[1], family: family, version: match[1], launcher: launcher, system: folder == "/usr/bin/"}
		if slices.ContainsFunc(s.peers, l.isCoveredBy) {
			return nil
		}
		if err := s.compile(l, folder+strings.Replace(file, "mpiexec", "mpicc", 1)); err != nil {
			return err
		}
		s.peers = append(s.peers, l)
	}
	return err
}

// compile uses the system's C compiler with the same flags for every library.
func (s *suite) compile(l *library, mpicc string) error {
	s.say("compiling bench/c for %s", l.name)
	sources, err := os.ReadDir(s.inSource("bench/c"))
	if err != nil {
		return err
	}
	l.bench = filepath.Join(s.work, fmt.Sprint("mpi-bench-", strings.ReplaceAll(l.name, " ", "")))
	command := []string{"env", "OMPI_CC=cc", "MPICH_CC=cc", mpicc, "-O2", "-o", l.bench}
	if !l.system { // conda-forge's MPICH leaves its library for the loader to find
		command = append(command, "-Wl,-rpath,"+filepath.Join(l.launcher, "../../lib"))
	}
	for _, source := range sources {
		if filepath.Ext(source.Name()) == ".c" {
			command = append(command, s.inSource("bench/c/"+source.Name()))
		}
	}
	_, err = s.tool(append(command, "-pthread", "-lm")...)
	return err
}

// A network holds, for each family, the launcher's flags that keep a job to it.
type network map[family]string

const (
	openMPIShared = "--oversubscribe --mca pml ob1 --mca btl self,vader"
	mpichBound    = "-bind-to core" // as Open MPI does unasked
	mpichOverOFI  = mpichBound + " -genv MPIR_CVAR_NOLOCAL 1 -genv MPIR_CVAR_CH4_NETMOD ofi -genv FI_PROVIDER tcp -genv FI_TCP_IFACE lo"
)

var (
	sharedMemory = network{openMPI: openMPIShared, mpich: mpichBound}
	// Open MPI would otherwise pin all the threads of a rank to one core, and have them spin against each other.
	unbound  = network{openMPI: openMPIShared + " --bind-to none --mca mpi_yield_when_idle 1"}
	loopback = network{
		gorun:   "--transport tcp --iface lo",
		openMPI: "--oversubscribe --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo",
		mpich:   mpichOverOFI,
	}
	fabric = network{
		gorun:   "--transport fabric --iface lo -x GORUN_FABRIC_PROVIDER=tcp;ofi_rxm -x FI_TCP_IFACE=lo",
		openMPI: "--oversubscribe --mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include tcp;ofi_rxm -x FI_PROVIDER=tcp -x FI_TCP_IFACE=lo",
		mpich:   mpichOverOFI,
	}
)

// launch returns the command that runs a program on the contest's ranks.
func (c *contest) launch(l *library, n network, program ...string) []string {
	return slices.Concat([]string{l.launcher, "-np", fmt.Sprint(c.size)}, strings.Fields(n[l.family]), program)
}

// rivals returns the peers that can run at the contest's size. Where ranks outnumber CPUs, MPICH
// spins through whole time slices, and would take minutes to lose.
func (c *contest) rivals() []*library {
	return slices.DeleteFunc(slices.Clone(c.peers), func(l *library) bool {
		return l.family == mpich && c.size > runtime.NumCPU()
	})
}
