package remote

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// build is the running gorun. Its file stays open, so an upgrade cannot change what is sent.
type build struct {
	file   *os.File
	size   int64
	digest string
}

var thisBuild = sync.OnceValues(func() (*build, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	digest, size, err := copyAndDigest(io.Discard, file)
	return &build{file, size, digest}, err
})

// installedPath is where other hosts may have this build too. It is empty under a folder such as
// /tmp, where on another host anybody could have put anything.
func (b *build) installedPath() string {
	for path := b.file.Name(); path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o002 != 0 {
			return ""
		}
	}
	return b.file.Name()
}

// foreignHostError holds the `uname -sm` of a host that cannot run this build.
type foreignHostError string

func (e foreignHostError) Error() string {
	return fmt.Sprintf("it runs %s, and this gorun is for %s/%s; a job's hosts must all be of one kind",
		string(e), runtime.GOOS, runtime.GOARCH)
}

func (b *build) send(to io.Writer, system string, progress func()) error {
	inGoWords := strings.NewReplacer(" ", "/", "x86_64", "amd64", "aarch64", "arm64")
	if inGoWords.Replace(strings.ToLower(system)) != runtime.GOOS+"/"+runtime.GOARCH {
		return foreignHostError(system)
	}
	const piece = 256 << 10
	for offset := int64(0); offset < b.size; offset += piece {
		if _, err := io.Copy(to, io.NewSectionReader(b.file, offset, piece)); err != nil {
			return err
		}
		progress()
	}
	return nil
}
