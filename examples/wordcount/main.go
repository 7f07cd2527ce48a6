// Wordcount prints the commonest words of some text files, which every rank must be able to read.
//
//	gorun -np 4 ./examples/wordcount README.md docs/*.md
//
// Each rank counts its share of every file's bytes, and the counts merge as Go maps.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/value"
)

var (
	top   = flag.Uint("top", 10, "how many words to print")
	check = flag.Bool("check", true, "count again on rank 0 alone, and compare")
)

type counts map[string]int

func main() {
	flag.Parse()
	mpi.Main(func(ctx context.Context, c *mpi.Comm) error { return run(ctx, c, flag.Args(), os.Stdout) })
}

func run(ctx context.Context, c *mpi.Comm, paths []string, output io.Writer) error {
	if len(paths) == 0 {
		return errors.New("usage: wordcount [-top N] [-check=false] FILE [FILE...]")
	}
	mine, err := countShare(paths, c.Rank(), c.Size())
	if err != nil {
		return err
	}
	all, err := value.Allreduce(ctx, c, mine, merge)
	if err != nil || c.Rank() != 0 {
		return err
	}
	if *check {
		if serial, err := countShare(paths, 0, 1); err != nil || !maps.Equal(all, serial) {
			return cmp.Or(err, errors.New("the counts differ from those of one rank alone"))
		}
	}
	words := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(all[b]-all[a], cmp.Compare(a, b)) })
	for _, word := range words[:min(*top, uint(len(words)))] {
		fmt.Fprintf(output, "%7d %s\n", all[word], word)
	}
	return nil
}

func merge(a, b counts) counts {
	for word, count := range b {
		a[word] += count
	}
	return a
}

func countShare(paths []string, share, shares int) (counts, error) {
	found := counts{}
	for _, path := range paths {
		if err := found.addShare(path, int64(share), int64(shares)); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// addShare counts the lines that begin in one share of a file, so that no word is cut in two.
func (found counts) addShare(path string, share, shares int64) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	start, end := info.Size()*share/shares, info.Size()*(share+1)/shares
	position := max(start-1, 0) // the byte before shows whether a line begins at start
	lines := bufio.NewReader(io.NewSectionReader(file, position, info.Size()-position))
	for position < end {
		line, err := lines.ReadString('\n')
		if position >= start {
			for word := range strings.FieldsFuncSeq(strings.ToLower(line), separates) {
				found[word]++
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		position += int64(len(line))
	}
	return nil
}

func separates(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) }
