package frame

import (
	"bufio"
	"bytes"
	"testing"
)

func FuzzRead(f *testing.F) {
	f.Add([]byte("Content-Type: x\r\ncontent-length: 2\r\n\r\n{}Content-Length: 900000000\r\n\r\n"))
	f.Add([]byte("{}\r\n\n [1]"))
	f.Add(bytes.Repeat([]byte("0"), 65))
	f.Fuzz(func(t *testing.T, stream []byte) {
		const limit = 64
		for _, framing := range []Framing{Lines{}, Headers{}} {
			for in := bufio.NewReaderSize(bytes.NewReader(stream), 32); ; {
				message, err := framing.Read(in, limit)
				if err != nil {
					break
				}
				again, err := framing.Read(bufio.NewReader(bytes.NewReader(framing.Wrap(bytes.Clone(message)))), limit)
				if len(message) > limit || err != nil || !bytes.Equal(again, message) {
					t.Fatalf("%T reads %q, and then %q: %v", framing, message, again, err)
				}
			}
		}
	})
}
