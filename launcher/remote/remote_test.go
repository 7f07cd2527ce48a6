package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The test binary stands in for gorun. As an agent it sends its arguments and then echoes.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "--agent" {
		os.Exit(m.Run())
	}
	line, err := Accept()
	if err == nil {
		fmt.Fprint(line, os.Args[2:])
		_, err = io.Copy(line, line)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// login is an --ssh that runs a login script, and then the command, on this machine.
func login(script string) Options {
	return Options{SSH: fmt.Sprintf(`login() { %s; sh -c "$2"; }; login`, script)}
}

func converse(t *testing.T, options Options, message []byte) {
	t.Helper()
	args := []string{"--agent", `a 'b' "c" $HOME;\`, ""}
	line, err := Start(t.Context(), "b", options, args...)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = line.Write(message) }() // a failure shows in the echo
	want := append(fmt.Append(nil, args[1:]), message...)
	got := make([]byte, len(want))
	if _, err := io.ReadFull(line, got); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the agent answered %.80q: %v", got, err)
	}
	if err := line.Close(); err != nil {
		t.Error(err)
	}
}

func TestGorunIsSentOnceAndTheLineIsEncrypted(t *testing.T) {
	cache, tap := filepath.Join(t.TempDir(), "cache"), filepath.Join(t.TempDir(), "tap")
	t.Setenv("GORUN_CACHE", cache)
	self, err := thisBuild()
	if err != nil {
		t.Fatal(err)
	}
	if self.installedPath() != "" {
		t.Skip("the test binary is outside a temporary folder, so it would not be sent")
	}
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	converse(t, login(`printf 'Welcome\nno newline'; echo warning >&2`), noise)
	if info, err := os.Stat(cache); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the cache is not private: %v, %v", info, err)
	}

	converse(t, Options{SSH: `login() { tee ` + tap + ` | sh -c "$2"; }; login`}, []byte("confidential"))
	sent, err := os.ReadFile(tap)
	if err != nil || int64(len(sent)) > self.size/10 {
		t.Fatalf("the second start sent %d bytes: %v", len(sent), err)
	}
	decoded, err := io.ReadAll(newTextConn(bytes.NewReader(sent), nil))
	if err != nil || len(decoded) == 0 || bytes.Contains(decoded, []byte("confidential")) {
		t.Errorf("the carrier saw %q: %v", decoded, err)
	}

	damaged, err := os.OpenFile(filepath.Join(cache, self.digest, "gorun"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(damaged, "another build")
	damaged.Close()
	converse(t, login("true"), nil)
	if _, ok := Cached(self.digest, "gorun"); !ok {
		t.Error("a damaged copy was not replaced")
	}
}

func TestFailedStartsSayWhy(t *testing.T) {
	t.Setenv("GORUN_CACHE", t.TempDir())
	tools := t.TempDir()
	if err := os.WriteFile(filepath.Join(tools, "uname"), []byte("#!/bin/sh\necho Linux vax\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for want, options := range map[string]Options{
		"Permission denied (publickey).":            login(`printf 'Banner\nPermission denied (publickey).\r\n' >&2; exit 255`),
		"exit status 7":                             login("exit 7"),
		"the login ended without running gorun: no": login("exit 0"),
		"it runs Linux vax":                         login("PATH=" + tools + ":$PATH"),
	} {
		_, err := Start(t.Context(), "b", options, "--agent")
		if err == nil || !strings.HasPrefix(err.Error(), "cannot start on b: "+want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestStartCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Start(ctx, "b", login("read answer; exit")); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestScriptSuitsEveryLoginShell(t *testing.T) {
	if script := startCommand()[2]; strings.ContainsAny(script, "'\\!\n#") {
		t.Error(script)
	}
}

func TestCache(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("GORUN_CACHE", cache)
	for i := range keptEntries + 5 {
		old := filepath.Join(cache, fmt.Sprintf("%064x", i))
		if err := errors.Join(os.Mkdir(old, 0o700), os.Chtimes(old, time.Time{}, time.Now().Add(-2*keptFor))); err != nil {
			t.Fatal(err)
		}
	}
	digest, _, _ := copyAndDigest(io.Discard, strings.NewReader("program"))
	for name, contents := range map[string]string{"short": "prog", "../outside": "program"} {
		if path, err := Keep(digest, name, strings.NewReader(contents)); err == nil {
			t.Errorf("kept %s", path)
		}
	}
	if path, ok := Cached(digest, "short"); ok {
		t.Errorf("found %s", path)
	}
	kept, err := Keep(digest, "p", strings.NewReader("program"))
	if found, ok := Cached(digest, "p"); err != nil || !ok || found != kept {
		t.Errorf("kept %s (%v), found %s", kept, err, found)
	}
	if entries, _ := os.ReadDir(cache); len(entries) != keptEntries {
		t.Errorf("%d entries remain", len(entries))
	}
}

func FuzzTextConn(f *testing.F) {
	f.Add("motd\ngorun:AAAA\r\ngorun:?\n", []byte("\x00\n\xff"))
	f.Fuzz(func(t *testing.T, chatter string, data []byte) {
		wire := bytes.NewBufferString(chatter)
		conn := newTextConn(wire, wire)
		if _, err := conn.Write(data); err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(conn)
		if !strings.Contains(chatter, dataMark) && (err != nil || !bytes.Equal(got, data)) {
			t.Errorf("got %q: %v", got, err)
		}
	})
}
