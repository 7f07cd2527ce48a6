package c

import (
	"flag"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
)

var (
	mpi4pySource = flag.String("mpi4py", "", "run mpi4py's own tests, from the folder that `apt-get source mpi4py` makes")
	mpi4pyRanks  = flag.String("mpi4py-ranks", "2", "how many ranks run them")
)

var (
	otherChapters = regexp.MustCompile(`^test_(rma|rma_nb|win|io|file|subclass)$`) // the last opens a file as it loads
	resultLine    = regexp.MustCompile(`(?m)^result (\w+) (\S+)$`)
)

// TestMpi4pySuite counts a test as failed if it fails on any rank.
func TestMpi4pySuite(t *testing.T) {
	if *mpi4pySource == "" {
		t.Skip("it takes minutes; run with -mpi4py FOLDER")
	}
	files, _ := filepath.Glob(filepath.Join(*mpi4pySource, "test/test_*.py")) // a bad pattern finds none
	counts := map[string]int{}
	for _, file := range files {
		module := strings.TrimSuffix(filepath.Base(file), ".py")
		if otherChapters.MatchString(module) {
			continue
		}
		t.Run(module, func(t *testing.T) {
			c := command(t, ctest.Command(t, "gorun"), "-np", *mpi4pyRanks, "--on-deadlock", "abort",
				debianPython(t), testdata("suite.py"), module)
			c.Dir = filepath.Dir(file)
			o := run(t, c)
			verdicts := map[string]string{}
			for _, match := range resultLine.FindAllStringSubmatch(o.stdout, -1) {
				if verdict, name := match[1], match[2]; verdicts[name] == "" || verdict == "failed" {
					verdicts[name] = verdict
				}
			}
			for name, verdict := range verdicts {
				if counts[verdict]++; verdict == "failed" {
					t.Log("failed:", name)
				}
			}
			if o.stderr != "" {
				t.Log(o.stderr)
			}
			if o.status != 0 {
				t.Errorf("the job ended with status %d, so some tests never ran", o.status)
			}
		})
	}
	t.Log(counts)
	if passed := counts["passed"]; passed == 0 || 100*passed < 97*(passed+counts["failed"]) {
		t.Error("fewer than 97% passed")
	}
}
