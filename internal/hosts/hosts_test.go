package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func show(list []Host, err error) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, host := range list {
		word := fmt.Sprintf("%s=%d", host.Name, host.Slots)
		if host.MaxSlots > 0 {
			word += fmt.Sprint("/", host.MaxSlots)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

var goodFiles = map[string]string{
	"a slots=2\n": "a=2",
	"a:2":         "a=2",
	"a\nb\nA\n":   "a=2 b=1",
	"# my hosts\r\n\r\n\ta\tslots = 2 # big\r\nb : 3\r\nc: 4": "a=2 b=3 c=4",
	"a:2\rb\r":                                      "a=2 b=1",
	"\ufeffa\u00a0slots=2\n":                        "a=2",
	"\xff\xfea\x00:\x002\x00\r\x00\n\x00":           "a=2",
	"a slots=2 max_slots=4\nb max-slots=3":          "a=2/4 b=3/3",
	"a slots=0\nb CPU=2":                            "b=2",
	"me@a:2\nb user=you":                            "me@a=2 you@b=1",
	"10.9.0.2:2\nfd00::1 slots=2\n[fd00::2]:3\n::1": "10.9.0.2=2 fd00::1=2 fd00::2=3 ::1=1",
	"a 8 all.q@a UNDEFINED\na 1 long.q@a <NULL>":    "a=9",
	"a 2\nb 3":         "a=2 b=3",
	"n[08-10] slots=2": "n08=2 n09=2 n10=2",
}

func TestFileForms(t *testing.T) {
	for text, want := range goodFiles {
		if got := show(parseFile("f", strings.NewReader(text))); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestBadFilesNameTheLineAndTheForms(t *testing.T) {
	for text, want := range map[string]string{
		"a\n10.9.0.2 worker1\n":   `f:2: unexpected "worker1"`,
		"# nothing\n":             "f: no host",
		"a slots=two":             `f:1: "two" is not a number`,
		"a slots=-1":              `f:1: "-1" is not a number`,
		"a:":                      `f:1: "" is not a number`,
		"a:99999999999":           "is not a number",
		"a:2 slots=3":             "given twice",
		"a slots=3 max_slots=2":   "more than max_slots",
		"a,2":                     `"2" is not a host name`,
		"10.9.0.256":              "is not a host name",
		"-oProxyCommand":          "is not a host name",
		"a user=-x":               "is not a host name",
		"a;b":                     "is not a host name",
		"a port=22":               "--ssh",
		"a:2 ifhn=a-ib":           "--iface",
		"n[0-99999999999]":        "more than 262144 hosts",
		"n[0-999][0-999][0-999]":  "more than 262144 hosts",
		"a:1048576\r\n\r\na":      "f:3: a has more than",
		strings.Repeat("x", 1000): "too long",
	} {
		got := show(parseFile("f", strings.NewReader(text)))
		if !strings.Contains(got, want) || !strings.Contains(got, acceptedForms) {
			t.Errorf("%.40q gives %s, want %s", text, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "hosts")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	type env = map[string]string
	slurm := func(nodes, counts string) env {
		return env{"SLURM_JOB_NODELIST": nodes, "SLURM_TASKS_PER_NODE": counts}
	}
	for _, c := range []struct {
		names, path string
		env         env
		want        string
	}{
		{want: ": " + ownName() + "=0"},
		{names: "a, b:4,a,n[1,3]:2", want: ": a=2 b=4 n1=2 n3=2"},
		{names: "a,,b", want: "-H: a host name is missing"},
		{names: "b,a:1", path: file("a:2\nb:3\nc:4"), want: ": b=3 a=1"},
		{path: "/no/such/file", want: "cannot read the host file: open /no/such/file: no such file or directory"},
		{env: slurm("gpu[01-03],login", "2(x3),1"), want: "Slurm: gpu01=2 gpu02=2 gpu03=2 login=1"},
		{env: slurm("r[1-2]n[9-10]x", "1(x4)"), want: "Slurm: r1n9x=1 r1n10x=1 r2n9x=1 r2n10x=1"},
		{env: env{"SLURM_NODELIST": "a", "SLURM_JOB_CPUS_PER_NODE": "4"}, want: "Slurm: a=4"},
		{env: slurm("gpu[01-03", "2(x3)"), want: `SLURM_JOB_NODELIST="gpu[01-03": "gpu[01-03" lacks a closing bracket`},
		{env: slurm("n[3-1]", "1"), want: `SLURM_JOB_NODELIST="n[3-1]": "3-1" is not a number or a rising range`},
		{env: slurm("a,b", ""), want: `SLURM_TASKS_PER_NODE="" is not a list of counts such as 2(x3),1`},
		{env: slurm("a,b", "2"), want: `SLURM_TASKS_PER_NODE="2" does not have one count for each of the 2 hosts in SLURM_JOB_NODELIST="a,b"`},
		{names: "b.example", env: slurm("a,b", "2,3"), want: "Slurm: b=3"},
		{names: "c", env: slurm("a,b", "2,3"), want: "-H: c is not in the Slurm allocation, which has a, b"},
		{env: env{"PE_HOSTFILE": file("a 8 all.q@a UNDEFINED\nb 8 all.q@b UNDEFINED\n")}, want: "Grid Engine: a=8 b=8"},
		{env: env{"PBS_NODEFILE": file("a\na\nb\nb\n")}, want: "PBS: a=2 b=2"},
		{names: "b", env: env{"PBS_NODEFILE": file("a.x\nb.x\nb.x\n")}, want: "PBS: b.x=2"},
		{env: env{"PBS_NODEFILE": "/gone"}, want: "PBS_NODEFILE: cannot read the host file: open /gone: no such file or directory"},
	} {
		list, err := Find(c.names, c.path, func(name string) string { return c.env[name] })
		got := show(list.Hosts, err)
		if err == nil {
			got = string(list.Scheduler) + ": " + got
		}
		if got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAroundPutsThisHostFirst(t *testing.T) {
	for own, want := range map[string]string{"b": "b=3 c=4 a=2", "": ownName() + "=0"} {
		env := map[string]string{"SLURM_JOB_NODELIST": "a,b,c", "SLURM_TASKS_PER_NODE": "2,3,4", "SLURMD_NODENAME": own}
		list, err := Around(func(name string) string { return env[name] })
		if got := show(list.Hosts, err); got != want {
			t.Errorf("on %q got %s, want %s", own, got, want)
		}
	}
}

func TestIsLocal(t *testing.T) {
	self, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{
		"localhost": true, "127.0.1.1": true, "::1": true, strings.ToUpper(self): true,
		"x" + self: false, "other@" + self: false, "203.0.113.9": false,
	} {
		if IsLocal(name) != want {
			t.Errorf("IsLocal(%q) is not %v", name, want)
		}
	}
}

// checkList holds what every accepted input promises, and that the list survives being written out.
func checkList(t *testing.T, list []Host) {
	var text strings.Builder
	for _, host := range list {
		if host.Slots < 1 || host.Name[0] == '-' || strings.ContainsAny(host.Name, " \t\n'\"$`;&|<>*\\") {
			t.Fatalf("accepted %+v", host)
		}
		fmt.Fprintf(&text, "%s slots=%d\n", host.Name, host.Slots)
	}
	again, err := parseFile("f", strings.NewReader(text.String()))
	if err != nil || len(again) != len(list) {
		t.Fatalf("%q reads back as %s", text.String(), show(again, err))
	}
}

func FuzzFile(f *testing.F) {
	for text := range goodFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if list, err := parseFile("f", strings.NewReader(text)); err == nil {
			checkList(t, list)
		}
	})
}

func FuzzSlurm(f *testing.F) {
	f.Add("gpu[01-03,7],login", "2(x4),1")
	f.Fuzz(func(t *testing.T, nodes, counts string) {
		if list, err := slurmHosts(variable{value: nodes}, variable{value: counts}); err == nil {
			checkList(t, list)
		}
	})
}
