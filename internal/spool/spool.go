// Package spool holds the output of a run until the run has succeeded, and counts
// all that a run holds against its limit.
package spool

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"slices"
)

// inMemory is how much output stays in memory before a file takes the rest.
const inMemory = 4 << 20

// A Spool holds output until the run is known to have succeeded.
type Spool struct {
	Out *bufio.Writer // Print to this.

	Allowance *Allowance
	size      int64

	// The output is head, then file, then tail. The tail takes over where no file
	// can be written, as in a read-only container.
	head, tail []io.Reader
	file       *os.File
	fileSize   int64
}

// New returns an empty spool, which the caller must close.
func New(a *Allowance) *Spool {
	s := &Spool{Allowance: a}
	s.Out = bufio.NewWriterSize(s, 64<<10)
	return s
}

// Printed returns how many bytes have been printed so far.
func (s *Spool) Printed() int64 { return s.size + int64(s.Out.Buffered()) }

// Write takes what s.Out passes on.
func (s *Spool) Write(text []byte) (int, error) {
	if err := s.Allowance.Charge(int64(len(text))); err != nil {
		return 0, err
	}
	s.size += int64(len(text))
	if s.size <= inMemory {
		s.head = append(s.head, bytes.NewReader(bytes.Clone(text)))
	} else if s.tail != nil || s.writeToFile(text) != nil {
		s.tail = append(s.tail, bytes.NewReader(bytes.Clone(text)))
	}
	return len(text), nil
}

func (s *Spool) writeToFile(text []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "appset-"); err != nil {
			return err
		}
		// A file with no name is gone however the process ends. Windows refuses this.
		_ = os.Remove(s.file.Name())
	}
	if _, err := s.file.Write(text); err != nil {
		return err
	}
	s.fileSize += int64(len(text))
	return nil
}

// Contents returns all that has been printed. It can be read only once.
func (s *Spool) Contents() (io.Reader, error) {
	err := s.Out.Flush()
	file := io.NewSectionReader(s.file, 0, s.fileSize) // with no file it reads nothing
	return io.MultiReader(slices.Concat(s.head, []io.Reader{file}, s.tail)...), err
}

// CopyTo writes the contents to w.
func (s *Spool) CopyTo(w io.Writer) error {
	contents, err := s.Contents()
	if err == nil {
		// Hiding the other methods of both makes the copy use this larger buffer.
		_, err = io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{contents}, make([]byte, min(s.size+1, 256<<10)))
	}
	return err
}

// Close removes the temporary file, if there is one.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
