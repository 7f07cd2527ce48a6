package pmi

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
)

// serve answers like a launcher whose other ranks enter a barrier only after this one's next get.
func serve(t *testing.T, conn net.Conn, inBarrier chan<- struct{}) {
	store, waiting := map[string]string{}, false
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		m, err := parseMessage(lines.Text())
		if err != nil || len(lines.Text()) >= 1024 {
			t.Errorf("a command of %d bytes: %v", len(lines.Text()), err)
		}
		switch m["cmd"] {
		case "init":
			fmt.Fprintln(conn, "cmd=response_to_init rc=0")
		case "get_my_kvsname":
			fmt.Fprintln(conn, "cmd=my_kvsname kvsname="+strings.Repeat("k", 255))
		case "put":
			store[m["key"]] = m["value"]
			fmt.Fprintln(conn, "cmd=put_result rc=0")
		case "barrier_in":
			waiting = true
			close(inBarrier)
		case "get":
			if waiting {
				fmt.Fprintln(conn, "cmd=barrier_out")
				waiting = false
			}
			if value, ok := store[m["key"]]; ok {
				fmt.Fprintln(conn, "cmd=get_result rc=0 value="+value)
			} else {
				fmt.Fprintln(conn, "cmd=get_result rc=-1 msg=key_not_found")
			}
		}
	}
}

func TestValuesOfAnyLengthEvenDuringABarrier(t *testing.T) {
	near, far := net.Pipe()
	inBarrier, barrier := make(chan struct{}), make(chan error)
	go serve(t, far, inBarrier)
	client, err := Open(near)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	go func() { barrier <- client.Barrier() }()
	<-inBarrier
	for _, length := range []int{0, 1, 479, 480, 481, 5000} {
		key, value := fmt.Sprintf("%056d", length), bytes.Repeat([]byte("\xfb =\n"), length)[:length]
		if err := client.Put(key, value); err != nil {
			t.Fatal(err)
		}
		if got, err := client.Get(key); err != nil || !bytes.Equal(got, value) {
			t.Errorf("%d bytes came back as %d: %v", length, len(got), err)
		}
	}
	if err := <-barrier; err != nil {
		t.Error(err)
	}
	if _, err := client.Get("absent"); err == nil || !strings.Contains(err.Error(), "key_not_found") {
		t.Error(err)
	}
}

func TestMapping(t *testing.T) {
	for mapping, want := range map[string]string{
		"(vector,(0,2,2),(2,1,1))": "[0 0 1 1 2]",
		"(vector,(0,2,1))":         "[0 1 0 1 0]",
		"(vector,(0,1,9999999))":   "[0 0 0 0 0]",
		"(vector,(0,0,1))":         "[]",
		"(vector)":                 "[]",
		"":                         "[]",
	} {
		if got, err := parseMapping(mapping, 5); fmt.Sprint(got) != want || (err != nil) != (want == "[]") {
			t.Errorf("%s gives %v, %v", mapping, got, err)
		}
	}
}

// Whatever a launcher says, the client neither crashes nor hangs, and a mapping covers every rank.
func FuzzServer(f *testing.F) {
	f.Add("cmd=response_to_init rc=0\ncmd=my_kvsname kvsname=k\ncmd=get_result value=(vector,(0,2,1))\n" +
		"cmd=appnum appnum=1\ncmd=get_result value=AAAA+\ncmd=get_result value=.\n")
	f.Fuzz(func(t *testing.T, replies string) {
		client, err := Open(&scripted{replies: strings.SplitAfter(replies, "\n"), due: make(chan string, 2*maxPieces)})
		if err != nil {
			return
		}
		defer client.Close()
		if hosts, err := client.Hosts(7); err == nil && len(hosts) != 7 {
			t.Errorf("7 ranks have the hosts %v", hosts)
		}
		if number, _ := client.Program(); number < 0 {
			t.Errorf("program %d", number)
		}
		_, _ = client.Get("key")
	})
}

// scripted is a server that answers each command with its next line.
type scripted struct {
	net.Conn
	replies []string
	due     chan string
	unread  string
}

func (s *scripted) Write(command []byte) (int, error) {
	if len(s.replies) == 0 {
		return 0, io.ErrClosedPipe
	}
	// A barrier_out is no answer, and a client rightly goes on waiting after one.
	s.due <- strings.ReplaceAll(strings.TrimSuffix(s.replies[0], "\n"), "barrier_out", "other") + "\n"
	s.replies = s.replies[1:]
	return len(command), nil
}

func (s *scripted) Read(buffer []byte) (int, error) {
	if s.unread == "" {
		if s.unread = <-s.due; s.unread == "" {
			return 0, io.EOF
		}
	}
	n := copy(buffer, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *scripted) Close() error {
	close(s.due)
	return nil
}
