package options

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func parse(line string) (Command, error) { return Parse(strings.Fields(line)) }

func TestOtherLaunchersSpellingsMeanTheSame(t *testing.T) {
	t.Setenv("A", "1")
	for own, others := range map[string][]string{
		"-np 4 p -n 2":           {"-n 4 p -n 2", "-n4 p -n 2", "--np=4 -- p -n 2", "-c 4 --oversubscribe --allow-run-as-root p -n 2"},
		"-H a,b -ppn 2 p":        {"-hosts a,b -npernode 2 p", "--host a -H b -N 2 p", "-host a,b --map-by ppr:2:node p"},
		"-x A=1 p":               {"-x A p", "-genv A 1 p", "-genv A=1 p", "-env A 1 p", "-genvlist A p"},
		"--tag-output p":         {"-l p", "-prepend-rank p", "--output tag p"},
		"--timeout 1m30s p":      {"--timeout 90 p"},
		"--wdir /tmp p":          {"-wd /tmp p", "-wdir /tmp p"},
		"--bind-to core p":       {"-bind-to core p", "--bind-to hwthread p", "--bind-to core:overload-allowed p"},
		"--map-by node -H a,b p": {"--map-by node:OVERSUBSCRIBE -H a,b p", "--bynode -H a,b p"},
		"-v p":                   {"--display-map p", "--report-bindings p"},
	} {
		want, err := parse(own)
		if err != nil {
			t.Fatalf("%s: %v", own, err)
		}
		for _, other := range others {
			if got, err := parse(other); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s gives %+v, %v\nbut %s gives %+v", other, got, err, own, want)
			}
		}
	}
}

func TestWhatCannotBeObeyedIsSaid(t *testing.T) {
	for line, want := range map[string]string{
		"--mca btl self p":     "--mca btl is a setting of Open MPI's, and is ignored",
		"-x NO_SUCH_NAME p":    "NO_SUCH_NAME is not set",
		"--bind-to socket p":   "--bind-to socket",
		"--frobnicate p":       "unknown flag --frobnicate",
		"-np":                  "-np needs a value",
		"-np 4":                "no program",
		"-np 1 p :":            "no program",
		"-np four p":           "-np four: want a number",
		"-np 99999999999 p":    "want a number from 1 to",
		"--timeout soon p":     "want a time such as",
		"--on-failure retry p": "want abort or continue",
		"--ports 9-1 p":        "want LOW-HIGH",
		"--oversubscribe=1 p":  "takes no value",
		"-H a,b p : -H c q":    "each has one",
		"-H -oProxy p":         "-H:",
	} {
		command, err := parse(line)
		said := strings.Join(command.Warnings, "\n")
		if err != nil {
			said = err.Error()
		}
		if !strings.Contains(said, want) {
			t.Errorf("%s: got %q, want %q", line, said, want)
		}
	}
}

func TestHelpFitsAScreen(t *testing.T) {
	lines := slices.Collect(strings.Lines(Help()))
	if len(lines) > 24 || slices.ContainsFunc(lines, func(line string) bool { return len(line) > 81 }) {
		t.Error(Help())
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/launcher.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries() {
		if flag := e.spellings[len(e.spellings)-1]; !strings.Contains(string(page), "`"+flag) {
			t.Errorf("docs/launcher.md lacks %s", flag)
		}
		if !strings.Contains(Help(), e.String()) {
			t.Errorf("the help lacks %v", e)
		}
	}
}

func FuzzCommandLine(f *testing.F) {
	f.Add("-n4 -H a:2,n[1-3] -genv A b --map-by ppr:2:node p x : -np=1 --wdir d q")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "file") || strings.Contains(line, "-f") {
			t.Skip("it would read a file")
		}
		command, err := parse(line)
		if err == nil && !command.Help && !command.Version && (len(command.Spec.Programs) == 0 || len(command.Spec.Hosts.Hosts) == 0) {
			t.Errorf("accepted %+v", command)
		}
	})
}
