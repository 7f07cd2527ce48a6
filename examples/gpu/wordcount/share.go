package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	batchSize = 32 << 20
	maxBatch  = 1 << 30 // a batch runs on to the end of a token, and the kernel's offsets have 32 bits
)

func inToken(b byte) bool { return b >= 0x80 || b-'0' < 10 || (b|0x20)-'a' < 26 }

// readShare passes one rank's share of a file to use, in batches that end between tokens.
func readShare(path string, rank, ranks int, use func(text []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	size := info.Size()
	end := size * int64(rank+1) / int64(ranks)
	from, err := nextGap(file, size*int64(rank)/int64(ranks), size)
	if err != nil {
		return err
	}
	var text []byte
	for from < end {
		to, err := nextGap(file, min(from+batchSize, end), size)
		if err != nil {
			return err
		}
		if to-from > maxBatch {
			return fmt.Errorf("%s has no space or punctuation in the 1 GiB from byte %d", path, from)
		}
		text = slices.Grow(text[:0], int(to-from))[:to-from]
		if _, err := file.ReadAt(text, from); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if bytes.IndexByte(text, 0) >= 0 {
			return fmt.Errorf("%s has zero bytes, so it is binary or UTF-16; save it as UTF-8", path)
		}
		if err := use(text); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// nextGap returns the first place, from offset on, at which a file can be cut without harm.
func nextGap(file io.ReaderAt, offset, size int64) (int64, error) {
	if offset == 0 {
		return 0, nil
	}
	for rest := bufio.NewReader(io.NewSectionReader(file, offset, size-offset)); ; offset++ {
		b, err := rest.ReadByte()
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		if err != nil || !inToken(b) {
			return offset, err
		}
	}
}
