// Package output merges what many ranks write into one stream of whole lines.
// It is not part of the public API.
package output

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// patience is how long others wait for an unfinished line, such as a prompt, before it is broken off.
	patience = 500 * time.Millisecond

	// A line longer than longLine is no prompt or progress bar, but data that a busy host is slow to pass on.
	longLine     = 4 << 10
	longPatience = 10 * time.Second
)

// Chunk is some of what a source has written.
type Chunk struct {
	Source  int
	Tag     string // goes before each of its lines
	Bytes   []byte
	Last    bool   // the source will write no more
	Printed func() // called once the writer has taken it; may be nil
}

// Printer writes chunks in order, except that it lets a source finish its line. A lone source's
// bytes pass unchanged. Print never blocks: a source bounds the queue by waiting for Printed.
type Printer struct {
	writer io.Writer
	failed func(error)
	wake   chan struct{}

	mutex sync.Mutex
	queue []Chunk

	// The rest belongs to the goroutine that writes.
	midLine     bool
	lastSource  int
	width       int           // of the unfinished line, since its last carriage return
	patience    time.Duration // what is left for the unfinished line
	interrupted map[int]bool  // sources that get no patience until they end a line: progress bars
}

// NewPrinter returns a printer that calls failed for each write that does.
func NewPrinter(writer io.Writer, failed func(error)) *Printer {
	p := &Printer{writer: writer, failed: failed, wake: make(chan struct{}, 1), interrupted: map[int]bool{}}
	go func() {
		for {
			p.write(p.next())
		}
	}()
	return p
}

// Print queues a chunk.
func (p *Printer) Print(chunk Chunk) {
	p.mutex.Lock()
	p.queue = append(p.queue, chunk)
	p.mutex.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *Printer) next() Chunk {
	for {
		chunk, ok, held := p.take()
		switch {
		case ok:
			return chunk
		case held:
			start := time.Now()
			select {
			case <-p.wake:
			case <-time.After(p.patience):
			}
			p.patience -= time.Since(start)
		default:
			<-p.wake
		}
	}
}

// take removes the chunk whose turn it is. If there is none, held says whether others are waiting.
func (p *Printer) take() (chunk Chunk, ok, held bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	i := 0
	if p.midLine && p.patience > 0 {
		i = slices.IndexFunc(p.queue, func(chunk Chunk) bool { return chunk.Source == p.lastSource })
	}
	if i < 0 || len(p.queue) == 0 {
		return chunk, false, len(p.queue) > 0
	}
	chunk = p.queue[i]
	copy(p.queue[1:], p.queue[:i])
	p.queue[0] = Chunk{}
	p.queue = p.queue[1:]
	return chunk, true, false
}

func (p *Printer) write(chunk Chunk) {
	if len(chunk.Bytes) > 0 {
		if _, err := p.writer.Write(p.layOut(chunk)); err != nil {
			p.failed(err)
		}
	}
	if chunk.Last {
		delete(p.interrupted, chunk.Source)
		if chunk.Source == p.lastSource {
			p.patience = 0
		}
	}
	if chunk.Printed != nil {
		chunk.Printed()
	}
}

// layOut returns what to write for a chunk, and notes where that leaves the line.
func (p *Printer) layOut(chunk Chunk) (text []byte) {
	if p.midLine && chunk.Source != p.lastSource {
		text = append(text, '\n')
		p.midLine, p.interrupted[p.lastSource] = false, true
	}
	for line := range bytes.Lines(chunk.Bytes) {
		if !p.midLine {
			text = append(text, chunk.Tag...)
			p.patience, p.width = patience, 0
		}
		text = append(text, line...)
		p.widen(line)
		if p.midLine = line[len(line)-1] != '\n'; !p.midLine {
			delete(p.interrupted, chunk.Source)
		}
	}
	if p.lastSource = chunk.Source; p.interrupted[chunk.Source] {
		p.patience = 0
	}
	return text
}

func (p *Printer) widen(piece []byte) {
	wasLong := p.width > longLine
	if back := bytes.LastIndexByte(piece, '\r'); back >= 0 {
		p.width, p.patience = len(piece)-back, min(p.patience, patience)
	} else if p.width += len(piece); p.width > longLine && !wasLong {
		p.patience = longPatience
	}
}
