// Wordcount counts the words of UTF-8 text files, with the map step on each rank's device.
//
//	gorun -np 4 ./examples/gpu/wordcount README.md docs/*.md
//
// A token is a run of ASCII letters, digits and bytes beyond ASCII. The device, or else the CPU,
// counts the tokens. Only the distinct ones then need Unicode's rules to become words.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gorun-mpi/gorun/examples/gpu/internal/choose"
	"github.com/gorun-mpi/gorun/gpu"
	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/value"
)

var (
	top   = flag.Int("top", 10, "how many words to show")
	check = flag.Bool("check", true, "compare with a serial count")
)

type counts map[string]int

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, c *mpi.Comm) error {
	if flag.NArg() == 0 {
		return errors.New("usage: wordcount [-cpu] [-top N] [-check=false] FILE [FILE...]")
	}
	var onDevice *deviceCounter
	device, err := choose.Device(ctx, c, func(d *gpu.Device) (err error) {
		onDevice, err = newDeviceCounter(d)
		return err
	})
	if err != nil {
		return err
	}
	countTokens := countOnCPU
	if device != nil {
		defer device.Close()
		countTokens = onDevice.count
	}
	if err := mpi.Barrier(ctx, c); err != nil {
		return err
	}

	start := time.Now()
	words := counts{}
	for _, path := range flag.Args() {
		err := readShare(path, c.Rank(), c.Size(), func(text []byte) error { return countTokens(text, words.add) })
		if err != nil {
			return err
		}
	}
	shares, err := value.Gather(ctx, c, words, 0)
	if err != nil || c.Rank() != 0 {
		return err
	}
	for _, share := range shares[1:] {
		for word, n := range share {
			words[word] += n
		}
	}
	words.print(time.Since(start))
	if *check {
		return words.compareWithSerial(flag.Args())
	}
	return nil
}

// add counts each word of text n times.
func (c counts) add(text string, n int) {
	between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }
	for word := range strings.FieldsFuncSeq(text, between) {
		c[strings.ToLower(word)] += n
	}
}

func (c counts) print(took time.Duration) {
	total := 0
	for _, n := range c {
		total += n
	}
	fmt.Printf("%d words, %d distinct, in %.3f s\n", total, len(c), took.Seconds())
	commonest := slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(c[b]-c[a], cmp.Compare(a, b)) })
	for _, word := range commonest[:max(0, min(*top, len(c)))] {
		fmt.Printf("%10d %s\n", c[word], word)
	}
}

func (c counts) compareWithSerial(paths []string) error {
	serial := counts{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		serial.add(string(text), 1)
	}
	if !maps.Equal(c, serial) {
		return errors.New("the counts differ from the serial ones")
	}
	fmt.Println("matches the serial result")
	return nil
}
