// Package pmi is a client of PMI-1.1, which Slurm's pmi2 plugin and MPICH's mpiexec serve.
// It is not part of the public API.
package pmi

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Client is a process's line to a PMI server. One goroutine may wait in Barrier while others make
// the other calls.
type Client struct {
	conn  net.Conn
	store string // the name of the job's key-value store

	turn              sync.Mutex // held from a command to its reply
	replies, barriers chan message
	err               error // why the channels are closed
}

// message is a line of KEY=VALUE words.
type message map[string]string

func parseMessage(line string) (message, error) {
	m := message{}
	for word := range strings.FieldsSeq(line) {
		if key, value, ok := strings.Cut(word, "="); ok {
			m[key] = value
		}
	}
	if m["cmd"] == "" {
		return nil, fmt.Errorf("the launcher sent %.80q, which is not PMI", line)
	}
	return m, nil
}

// Open greets the server. The client owns conn, even after an error.
func Open(conn net.Conn) (*Client, error) {
	c := &Client{conn: conn, replies: make(chan message, 1), barriers: make(chan message, 1)}
	go c.listen()
	reply, err := c.call("init pmi_version=1 pmi_subversion=1", "response_to_init")
	if err == nil {
		reply, err = c.call("get_my_kvsname", "my_kvsname")
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	c.store = reply["kvsname"]
	return c, nil
}

func (c *Client) listen() {
	defer close(c.replies)
	defer close(c.barriers)
	lines := bufio.NewScanner(c.conn)
	for lines.Scan() {
		var m message
		if m, c.err = parseMessage(lines.Text()); c.err != nil {
			return
		}
		queue := c.replies
		if m["cmd"] == "barrier_out" {
			queue = c.barriers
		}
		select {
		case queue <- m:
		default:
			c.err = fmt.Errorf("the launcher sent PMI's %.80q unasked", m["cmd"])
			return
		}
	}
	c.err = fmt.Errorf("the launcher has closed its PMI line: %w", cmp.Or(lines.Err(), io.EOF))
}

// send writes a command once the server has read the one before, which matters after barrier_in:
// Slurm takes whatever one read returns for one command.
func (c *Client) send(command string) error {
	for unread(c.conn) > 0 {
		time.Sleep(100 * time.Microsecond)
	}
	_, err := io.WriteString(c.conn, "cmd="+command+"\n")
	return err
}

// unread is how much of what was written the other end has yet to read, or 0 if that is unknown.
func unread(conn net.Conn) (bytes int) {
	if socket, ok := conn.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { bytes, _ = unix.IoctlGetInt(int(fd), unix.TIOCOUTQ) })
		}
	}
	return bytes
}

func (c *Client) call(command, answer string) (message, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if err := c.send(command); err != nil {
		return nil, err
	}
	reply, ok := <-c.replies
	switch {
	case !ok:
		return nil, c.err
	case reply["cmd"] != answer || cmp.Or(reply["rc"], "0") != "0":
		request, _, _ := strings.Cut(command, " value=")
		return nil, fmt.Errorf("the launcher answered PMI's %q with cmd=%s rc=%s %s", request, reply["cmd"], reply["rc"], reply["msg"])
	}
	return reply, nil
}

func (c *Client) post(command string) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	return c.send(command)
}

// Barrier returns once all ranks have entered it. What they put before, all can then get.
func (c *Client) Barrier() error {
	if err := c.post("barrier_in"); err != nil {
		return err
	}
	if _, ok := <-c.barriers; !ok {
		return c.err
	}
	return nil
}

// Program returns which program of a `:` job this process runs.
func (c *Client) Program() (int, error) {
	reply, err := c.call("get_appnum", "appnum")
	if err != nil {
		return 0, err
	}
	number, err := strconv.Atoi(reply["appnum"])
	return max(number, 0), err
}

// Abort asks the launcher to end the job.
func (c *Client) Abort(status int) error { return c.post(fmt.Sprint("abort exitcode=", status)) }

// Finalize tells the launcher that this process has finished well, and closes the line.
func (c *Client) Finalize() error {
	_, err := c.call("finalize", "finalize_ack")
	return errors.Join(err, c.Close())
}

// Close drops the line.
func (c *Client) Close() error { return c.conn.Close() }
