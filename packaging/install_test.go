// Package packaging tests each way to install gorun, outside the checkout, up to a job of 8 ranks.
// The wheel and the R package are tested beside their sources.
package packaging

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

// endsInAJob runs a script in an empty folder, which must print the sum of 8 ranks' numbers last.
func endsInAJob(t *testing.T, script string) {
	t.Helper()
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "bash", "-euc", script)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "checkout="+ctest.Root())
	cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+cmd.Dir, "GOCACHE="+goEnv(t, "GOCACHE"))
	if out, err := cmd.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "8 ranks add up to 28\n") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func goEnv(t *testing.T, name string) string {
	out, err := exec.Command("go", "env", name).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

// The tests share one build, which -o keeps make from touching.
const makeCommand = `make -s -o all -C "$checkout" `

func TestMakeInstallAndThenMove(t *testing.T) {
	ctest.Prefix(t)
	endsInAJob(t, makeCommand+`install PREFIX="$PWD/first"
		first/bin/gorun -np 8 first/bin/gorun-bench
		mv first "second place"
		PATH="$PWD/second place/bin:$PATH"
		test -s "second place/share/man/man1/gorun.1"
		mpicc -o sum "$checkout/packaging/testdata/sum.c"
		gorun -np 8 ./sum`)
}

func TestTarball(t *testing.T) {
	ctest.Prefix(t)
	endsInAJob(t, makeCommand+`tarball DIST="$PWD"
		tar -xzf gorun-*.tar.gz --strip-components 1
		bin/mpicc -o sum "$checkout/packaging/testdata/sum.c"
		bin/gorun -np 8 ./sum`)
}

func TestDebianPackage(t *testing.T) {
	ctest.Prefix(t)
	testenv.Program(t, "dpkg")
	endsInAJob(t, makeCommand+`deb DIST="$PWD"
		mkdir -p root/var/lib/dpkg
		dpkg-query --status libc6 >root/var/lib/dpkg/status
		PATH=$PATH:/usr/sbin:/sbin dpkg --root root --log log --force-not-root --install gorun_*.deb
		root/usr/bin/mpicc.gorun -o sum "$checkout/packaging/testdata/sum.c"
		root/usr/bin/gorun -np 8 ./sum`)
}

func TestGoInstallAndAModuleOfOnesOwnFromAGitURL(t *testing.T) {
	testenv.Program(t, "git")
	// The module cache is a fresh one, fed from the usual, so that this version does not stay behind.
	endsInAJob(t, `git init -q -b main origin
		git -C origin --work-tree "$checkout" add --all
		git -C origin -c user.name=test -c user.email=test@localhost commit -qm 'The whole tree'
		export GIT_CONFIG_GLOBAL=$PWD/gitconfig GOPROXY=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
		export GOMODCACHE=$PWD/modules GOFLAGS=-modcacherw GOBIN=$PWD/bin GONOSUMDB='*' CGO_ENABLED=0

		git config --global url."file://$PWD/origin".insteadOf https://github.com/gorun-mpi/gorun
		export GOPRIVATE=github.com/gorun-mpi GONOPROXY=github.com/gorun-mpi
		go install github.com/gorun-mpi/gorun/launcher/gorun@main

		mkdir mine && cd mine
		cp "$checkout/packaging/testdata/sum.go" .
		go mod init mine
		go get github.com/gorun-mpi/gorun/runtime/mpi@main
		../bin/gorun -np 8 .`)
}
