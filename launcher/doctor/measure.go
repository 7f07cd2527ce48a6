package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// ranksPerHost lets each host be measured against itself. Its first rank also measures the link to
// the next host, so the hosts form a ring, and any number of them takes the same time.
const ranksPerHost = 2

const (
	again = iota // tags
	enough
	words
)

const (
	shortMessage = 8
	longMessage  = 4 << 20
	timeEach     = 100 * time.Millisecond
)

func measure(ctx context.Context, c *mpi.Comm) error {
	rank, size := c.Rank(), c.Size()
	if rank%ranksPerHost != 0 {
		return echo(ctx, c, rank-1)
	}
	text, err := timeLink(ctx, c, rank+1)
	if err != nil {
		return err
	}

	// Even hosts lead first and odd ones echo first, so each link has its two hosts to itself.
	// Two hosts have only one link.
	next, previous := (rank+ranksPerHost)%size, (rank-ranksPerHost+size)%size
	hosts, even := size/ranksPerHost, rank/ranksPerHost%2 == 0
	for _, lead := range []bool{even, !even}[:min(2, hosts-1)] {
		var line string
		if lead {
			line, err = timeLink(ctx, c, next)
		} else {
			err = echo(ctx, c, previous)
		}
		if err != nil {
			return err
		}
		text += line
	}

	if rank != 0 {
		return mpi.Send(ctx, c, []byte(text), 0, words)
	}
	fmt.Printf("%-32s %12s %14s\n%s", "measured", "latency", "bandwidth", text)
	for from := ranksPerHost; from < size; from += ranksPerHost {
		if text, err = receiveText(ctx, c, from); err != nil {
			return err
		}
		fmt.Print(text)
	}
	return nil
}

func receiveText(ctx context.Context, c *mpi.Comm, from int) (string, error) {
	message, err := mpi.Probe(ctx, c, from, words)
	if err != nil {
		return "", err
	}
	text, err := mpi.RecvMessage[byte](ctx, nil, message)
	return string(text), err
}

// timeLink returns the table's line for the link to a rank that echoes.
func timeLink(ctx context.Context, c *mpi.Comm, peer int) (string, error) {
	latency, err := oneWay(ctx, c, peer, shortMessage)
	if err != nil {
		return "", err
	}
	transfer, err := oneWay(ctx, c, peer, longMessage)
	if err != nil {
		return "", err
	}
	if err := mpi.Send[byte](ctx, c, nil, peer, enough); err != nil {
		return "", err
	}
	other, err := receiveText(ctx, c, peer)
	link := hostName() + " to " + other
	if peer%ranksPerHost != 0 {
		link = "within " + other
	}
	return fmt.Sprintf("  %-30s %9.2f us %9.0f MB/s\n", link, latency.Seconds()*1e6, longMessage/transfer.Seconds()/1e6), err
}

// oneWay is half the median round trip. The first trip, which may wait for the peer, does not count.
func oneWay(ctx context.Context, c *mpi.Comm, peer, bytes int) (time.Duration, error) {
	buffer := make([]byte, bytes)
	var trips []time.Duration
	for spent := time.Duration(0); spent < timeEach; {
		start := time.Now()
		if err := mpi.Send(ctx, c, buffer, peer, again); err != nil {
			return 0, err
		}
		if _, err := mpi.Recv(ctx, c, buffer, peer, again); err != nil {
			return 0, err
		}
		if trips = append(trips, time.Since(start)); len(trips) > 1 {
			spent += trips[len(trips)-1]
		}
	}
	trips = trips[1:]
	slices.Sort(trips)
	return trips[len(trips)/2] / 2, nil
}

// echo returns a peer's messages until it has had enough, and then tells it this host's name.
func echo(ctx context.Context, c *mpi.Comm, peer int) error {
	buffer := make([]byte, longMessage)
	for {
		status, err := mpi.Recv(ctx, c, buffer, peer, mpi.AnyTag)
		if err != nil {
			return err
		}
		if status.Tag == enough {
			return mpi.Send(ctx, c, []byte(hostName()), peer, words)
		}
		if err := mpi.Send(ctx, c, buffer[:status.Count], peer, again); err != nil {
			return err
		}
	}
}

func hostName() string {
	name, err := os.Hostname()
	if err != nil {
		return "a nameless host"
	}
	return name
}
