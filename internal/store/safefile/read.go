// Package safefile owns how kguard touches files that other programs use too. It reads
// them within a limit, locks them, replaces them in one step and notices when they change.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Size is a number of bytes.
type Size int64

func (s Size) String() string {
	switch {
	case s >= 1<<30:
		return fmt.Sprintf("%d GiB", s>>30)
	case s >= 1<<20:
		return fmt.Sprintf("%d MiB", s>>20)
	}
	return fmt.Sprintf("%d KiB", s>>10)
}

// LimitError is a limit that was passed. It follows a file's name in a sentence.
type LimitError string

func (e LimitError) Error() string { return "is past kguard's limit of " + string(e) }

// Past returns the error for a limit, which format words.
func Past[N Size | int](format string, most N) error { return LimitError(fmt.Sprintf(format, most)) }

// IsPast reports whether err is from a limit.
func IsPast(err error) bool {
	_, ok := errors.AsType[LimitError](err)
	return ok
}

// Open opens a regular file. A pipe or a device could block, never end, or
// take another reader's input.
func Open(path string) (*os.File, os.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	return f, info, err
}

// ReadFile reads a regular file of at most that size.
func ReadFile(path string, most Size) ([]byte, error) {
	f, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if Size(info.Size()) > most {
		return nil, fmt.Errorf("%s %w", path, Past("%s", most))
	}
	// Some files of the kernel's are regular, have no size, and block a reader or never end.
	return io.ReadAll(io.LimitReader(f, info.Size()))
}

// Reader fails once r has given more than most.
func Reader(r io.Reader, most Size) io.Reader { return &reader{r: r, most: most} }

type reader struct {
	r          io.Reader
	read, most Size
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	r.read += Size(n)
	if r.read > r.most {
		return 0, Past("%s", r.most)
	}
	return n, err
}

// Text gives what r holds as UTF-8 with no byte order mark, also where such a mark says that it is UTF-16.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Decode is Text for what has been read already.
func Decode(data []byte) []byte {
	text, _ := io.ReadAll(Text(bytes.NewReader(data))) // what is damaged becomes U+FFFD
	return text
}

// ReadAny is ReadFile for a path that the user chose, which may be a device, or a pipe that never ends.
func ReadAny(path string, most Size, wait time.Duration) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	// To open a pipe waits for its writer, and nothing can interrupt that.
	go func() {
		f, err := os.Open(path)
		if err == nil {
			data, err = readAll(path, f, most)
			_ = f.Close() // nothing was written
		}
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-time.After(wait):
		return nil, fmt.Errorf("%s did not end within the limit of %v", path, wait)
	}
}

func readAll(path string, r io.Reader, most Size) ([]byte, error) {
	data, err := io.ReadAll(Reader(r, most))
	if IsPast(err) {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return data, err
}
