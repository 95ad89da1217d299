package editor

import (
	"os"
	"time"
)

// noteSaves tells [Options.Saved] of each file that the user has saved, given the files whose unsaved mark has just come or
// gone. The mark also goes when edits are discarded, but then the file's time stays the same.
func (c *connection) noteSaves(marked, cleared []*file) {
	for _, f := range marked {
		f.writtenBeforeEdits = writtenAt(f.path)
	}
	for _, f := range cleared {
		if c.Saved == nil || writtenAt(f.path).Equal(f.writtenBeforeEdits) {
			continue
		}
		if session := c.ownerOf(f.place); session != 0 {
			c.Saved(session, f.path)
		}
	}
}

// writtenAt returns the time of a file's last change, or zero if there is no file.
func writtenAt(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
