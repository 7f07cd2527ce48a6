package remote

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// The cache holds each program that a host was sent, gorun included, as DIGEST/NAME.
// An entry goes once it is neither among the newest nor used of late.
const (
	keptEntries = 32
	keptFor     = 24 * time.Hour
)

// Digest identifies the contents of a file.
func Digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest, _, err := copyAndDigest(io.Discard, file)
	return digest, err
}

func copyAndDigest(to io.Writer, from io.Reader) (digest string, size int64, err error) {
	hash := sha256.New()
	size, err = io.Copy(io.MultiWriter(to, hash), from)
	return hex.EncodeToString(hash.Sum(nil)), size, err
}

// Cached returns the path of a program that [Keep] has stored.
func Cached(digest, name string) (path string, ok bool) {
	path, err := cachePath(digest, name)
	if err != nil {
		return "", false
	}
	if found, _ := Digest(path); found != digest {
		return "", false
	}
	markUsed(filepath.Dir(path))
	return path, true
}

// Keep stores a program in this user's cache, if it has the digest, and returns its path.
func Keep(digest, name string, contents io.Reader) (string, error) {
	path, err := cachePath(digest, name)
	if err != nil {
		return "", err
	}
	entry := filepath.Dir(path)
	if err := os.MkdirAll(entry, 0o700); err != nil {
		return "", err
	}
	part, err := os.CreateTemp(entry, "part")
	if err != nil {
		return "", err
	}
	defer os.Remove(part.Name())
	received, _, err := copyAndDigest(part, contents)
	if err := cmp.Or(err, part.Chmod(0o700), part.Close()); err != nil {
		return "", err
	}
	if received != digest {
		return "", fmt.Errorf("%s changed while it was being sent", name)
	}
	prune(filepath.Dir(entry))
	if _, ok := Cached(digest, name); ok { // a host that shares the folder may be running it
		return path, nil
	}
	return path, os.Rename(part.Name(), path)
}

func cachePath(digest, name string) (string, error) {
	if !isDigest(digest) || name != filepath.Base(name) || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q and %q do not name a program", digest, name)
	}
	folder, err := cacheFolder()
	return filepath.Join(folder, digest, name), err
}

func isDigest(text string) bool {
	decoded, err := hex.DecodeString(text)
	return err == nil && len(decoded) == sha256.Size
}

// cacheFolder chooses as start.sh does. Compute nodes often have no home folder to write in.
func cacheFolder() (string, error) {
	home := cmp.Or(os.Getenv("XDG_CACHE_HOME"), cmp.Or(os.Getenv("HOME"), os.DevNull)+"/.cache")
	for _, folder := range []string{os.Getenv("GORUN_CACHE"), home + "/gorun-builds", fmt.Sprint("/tmp/gorun-builds-", os.Geteuid())} {
		if os.MkdirAll(folder, 0o700) != nil {
			continue
		}
		info, err := os.Lstat(folder)
		const writable = 2
		if err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && syscall.Access(folder, writable) == nil {
			return filepath.Abs(folder)
		}
	}
	return "", errors.New("no private folder to keep the program in: set GORUN_CACHE in your login script there")
}

// markUsed and prune only save space, so their failures are of no concern to a job.
func markUsed(entry string) { _ = os.Chtimes(entry, time.Time{}, time.Now()) }

func prune(folder string) {
	listing, _ := os.ReadDir(folder)
	var entries []fs.FileInfo
	for _, entry := range listing {
		if info, err := entry.Info(); err == nil && info.IsDir() && isDigest(info.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, entry := range entries[min(len(entries), keptEntries):] {
		if time.Since(entry.ModTime()) > keptFor {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}
