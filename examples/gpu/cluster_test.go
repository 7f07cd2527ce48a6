//go:build linux && !static

// These tests run the examples as an unprivileged user with no display, on hosts of which only
// one has a working OpenCL.
package gpu_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

const matches = "matches the serial result"

type cluster struct {
	*testbed.Bed
	t *testing.T
}

// newCluster returns hosts a to f. Host b has PoCL, and each of the others a different fault.
func newCluster(t *testing.T) cluster {
	loaders, _ := filepath.Glob("/usr/lib/*/libOpenCL.so.1.*")
	if _, err := os.Stat("/etc/OpenCL/vendors/pocl.icd"); err != nil || len(loaders) == 0 {
		testenv.Missing(t, "PoCL is not installed")
	}
	bed := testbed.New(t, testbed.Options{Hosts: 6})
	bed.Build("launcher/gorun", "examples/gpu/wordcount", "examples/gpu/spgemm", "examples/gpu/gradient", "bench/gpu")
	const ownVendors = "mount -t tmpfs -o mode=755 none /etc/OpenCL/vendors\n"
	bed.Hosts[0].Hide(loaders[0])
	bed.Hosts[1].Sh(`pocl=$(cat /etc/OpenCL/vendors/pocl.icd);` + ownVendors + `echo "$pocl" >/etc/OpenCL/vendors/pocl.icd`)
	bed.Hosts[2].Hide("/etc/OpenCL")
	bed.Hosts[3].Sh(ownVendors + "echo libabsent.so.1 >/etc/OpenCL/vendors/absent.icd")
	// A driver that loads and, as NVIDIA's does, offers nothing to a user who cannot open its node.
	bed.Hosts[4].Sh(ownVendors + `echo 'int clIcdGetPlatformIDsKHR(void) { return -1001; }' | cc -shared -fPIC -x c -o /tmp/libclosed.so -
		echo /tmp/libclosed.so >/etc/OpenCL/vendors/closed.icd
		mkdir /tmp/dev; mount --rbind /dev /tmp/dev; mount -t tmpfs -o mode=755 none /dev; ln -s /tmp/dev/* /dev
		rm -f /dev/nvidiactl; install -m 660 -g video /dev/null /dev/nvidiactl`)
	bed.Hosts[5].Sh(ownVendors + `echo 'int clIcdGetPlatformIDsKHR(void) { return -1001; } void XOpenDisplay(void) {}' | cc -shared -fPIC -x c -o /tmp/libx.so -
		echo /tmp/libx.so >/etc/OpenCL/vendors/x.icd`)
	return cluster{bed, t}
}

// gorun runs a command line on host a, and checks its success and that its output has each pattern.
func (c cluster) gorun(line string, succeeds bool, patterns ...string) {
	c.t.Helper()
	out, err := c.Hosts[0].UserCommand("sh", "-c", "gorun "+line).CombinedOutput()
	if succeeds != (err == nil) {
		c.t.Errorf("gorun %s: %v\n%s", line, err, out)
		return
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(out) {
			c.t.Errorf("gorun %s printed no %q:\n%s", line, pattern, out)
		}
	}
}

func (c cluster) write(name, text string) {
	c.t.Helper()
	if err := os.WriteFile(c.Path("/mnt/"+name), []byte(text), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

func TestOnACluster(t *testing.T) {
	bed := newCluster(t).Bed
	const mixed = "-H a,b:2,c "
	ranks := []string{"rank 0 on a uses the CPU", "rank 1 on b uses device", "rank 2 on b uses device", "rank 3 on c uses the CPU", matches}
	run := func(name string, test func(cluster)) {
		t.Run(name, func(t *testing.T) { test(cluster{bed, t}) })
	}

	run("each fault has its message", func(c cluster) {
		faults := []string{
			"no OpenCL loader", "no OpenCL vendor file", `will not load.*libabsent`, "may not open /dev/nvidiactl", "usermod -aG video user", "wants a display",
		}
		c.gorun("-H a,b,c,d,e,f gradient", true, append(faults, "rank 1 on b uses device", matches)...)
		c.gorun("doctor -H a,b,c,d,e,f || true", true, append(faults, "Portable Computing Language")...)
	})
	run("gradient", func(c cluster) { c.gorun(mixed+"gradient", true, ranks...) })
	run("wordcount", func(c cluster) {
		var many strings.Builder // more words than the kernel's first table holds
		for i := range 400_000 {
			fmt.Fprintf(&many, "w%d ", i)
		}
		c.write("many.txt", many.String())
		c.write("empty.txt", "")
		c.write("prose.txt", "\uFEFF“Élan”—élan,\r\nÉLAN\u00a0vital")
		c.gorun(mixed+"wordcount many.txt empty.txt /usr/share/common-licenses/*", true, append(ranks, `\d{4} the\n`)...)
		c.gorun("-H b wordcount prose.txt", true, "4 words, 2 distinct", "3 élan", matches)
	})
	run("spgemm", func(c cluster) {
		c.gorun(mixed+"spgemm", true, append(ranks, "100 x 100")...)
		c.gorun(mixed+"spgemm -rows 100000 -density 0.00005", true, append(ranks, "100000 x 100000")...)
		c.write("a.mtx", "%%MatrixMarket matrix array real general\n2 3\n1\n4\n2\n5\n3\n6\n")
		c.write("b.mtx", "%%MatrixMarket matrix coordinate real general\n3 1 2\n1 1 10\n3 1 0.5\n")
		c.gorun(mixed+"spgemm -o c.mtx a.mtx b.mtx && cat c.mtx", true, append(ranks, "2 1 2\n1 1 11.5\n2 1 43\n")...)
	})
	run("placement", func(c cluster) {
		const twoDevices = "-H a:4,b:4,c -x POCL_DEVICES='pthread pthread' "
		c.gorun(twoDevices+"-np 2 --gpus-per-rank 1 gradient : -np 1 --gpus-per-rank 0 gradient", true,
			`rank 0 on b uses device .*CPU 0:0`, `rank 1 on b uses device .*CPU 0:1`, "rank 2 on a uses the CPU", "no host has a GPU", matches)
		c.gorun(twoDevices+"-np 3 --gpus-per-rank 1 gradient", false, "too few devices", "a: no OpenCL loader", `b: .*CPU 0:1`, "c: no OpenCL vendor file")
		c.gorun("-H b:3 -x POCL_DEVICES='pthread pthread' gradient", true, `rank 0 .*CPU 0:0`, `rank 1 .*CPU 0:1`, `rank 2 .*CPU 0:0`, matches)
	})
	run("benchmark", func(c cluster) {
		c.gorun("-H b gpu -small transfer", true, "gorun, ordinary slice")
		c.gorun("-H b:2 gpu -small allreduce", true, "1048576 bytes") // it checks the sums, which pass through shared memory
	})
}
