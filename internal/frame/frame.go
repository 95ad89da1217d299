// Package frame splits a stream into JSON messages, by lines or by headers. Unlike the readers of the
// JSON-RPC library, its readers check a size limit before they allocate.
package frame

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// ErrTooLarge is wrapped by the error for a message past the limit.
var ErrTooLarge = errors.New("the message is too large")

// TooLarge returns the error for a message of more than limit bytes.
func TooLarge(limit int) error {
	return fmt.Errorf("%w: the limit is %d MiB; send less at a time", ErrTooLarge, limit>>20)
}

// A Framing reads and wraps messages.
type Framing interface {
	// Read returns the next message, which the caller may keep.
	Read(r *bufio.Reader, limit int) ([]byte, error)
	// Wrap returns the bytes to write for a message, in one piece.
	Wrap(message []byte) []byte
}

// Lines is the framing with one message on each line.
type Lines struct{}

// Read implements [Framing]. It skips blank lines.
func (Lines) Read(r *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		if len(line)+len(bytes.TrimSuffix(part, []byte("\n"))) > limit {
			return nil, TooLarge(limit)
		}
		line = append(line, part...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		line = bytes.TrimSpace(line)
		if len(line) > 0 && (err == nil || errors.Is(err, io.EOF)) {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// Wrap implements [Framing].
func (Lines) Wrap(message []byte) []byte { return append(message, '\n') }

// Headers is the Language Server Protocol's framing, by Content-Length.
type Headers struct{}

// Read implements [Framing].
func (Headers) Read(r *bufio.Reader, limit int) ([]byte, error) {
	length := -1
	for {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			break
		}
		name, value, _ := bytes.Cut(line, []byte(":"))
		if bytes.EqualFold(name, []byte("Content-Length")) {
			length, err = strconv.Atoi(string(bytes.TrimSpace(value)))
			if err != nil {
				return nil, fmt.Errorf("reading Content-Length: %w", err)
			}
		}
	}
	if length < 0 {
		return nil, errors.New("a message has no Content-Length header")
	}
	if length > limit {
		return nil, TooLarge(limit)
	}
	message := make([]byte, length)
	_, err := io.ReadFull(r, message)
	return message, err
}

// Wrap implements [Framing].
func (Headers) Wrap(message []byte) []byte {
	return append(fmt.Appendf(make([]byte, 0, len(message)+32), "Content-Length: %d\r\n\r\n", len(message)), message...)
}
