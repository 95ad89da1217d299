package editor

import (
	"os"
	"time"
)

// noteSaves calls [Options.Saved] for each file that the user has saved. marked are the files that have just become
// unsaved, and cleared are the files that are no longer unsaved. A file is also cleared when the user discards the
// edits. Only a save changes its modification time, which tells the two cases apart.
func (c *connection) noteSaves(marked, cleared []*file) {
	for _, f := range marked {
		f.writtenBeforeEdits = writtenAt(f.path)
	}
	for _, f := range cleared {
		if writtenAt(f.path).Equal(f.writtenBeforeEdits) {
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
