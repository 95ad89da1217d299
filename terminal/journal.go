package terminal

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"thole/internal/api"
	"thole/internal/files"
)

// The kinds of record in a journal. Replaying the records rebuilds a pane. A keyframe replaces all
// the records with a few that paint the pane's current state.
const (
	recordOutput api.Frame = 'o'
	recordSize   api.Frame = 'z' // an api.Size as JSON
	recordStatus api.Frame = 's' // a status as JSON
	recordMarks  api.Frame = 'm' // vt.Marks as JSON, after a keyframe's output
	recordDraft  api.Frame = 'd' // whether there is a draft, as JSON; never its text
)

const (
	// Output is journaled at up to journalRate bytes a second, with bursts of journalBurst. Faster
	// output is left out, and a keyframe is written instead: every floodInterval, and again when the
	// output slows down.
	journalRate   = 256 << 10
	journalBurst  = 1 << 20
	floodInterval = 10 * time.Second
	floodCheck    = 100 * time.Millisecond
	// journalLimit is how far a journal grows beyond its keyframe.
	journalLimit = 4 << 20
	// resizeWeight is how much a resize counts towards journalLimit, since replaying a resize rewraps
	// every line.
	resizeWeight = journalLimit / 32
)

// A journal needs to outlive the daemon, not the machine, so it is never synced.
type journal struct {
	path  string
	file  *os.File // opened on first use
	grown int

	budget   float64
	refilled time.Time
	// behind is when output was first left out. It is zero while the journal is complete.
	behind       time.Time
	lastKeyframe time.Time
	status       status
	drafted      bool
}

func (ps *Panes) newJournal(id api.PaneID) journal {
	return journal{path: filepath.Join(ps.journalDir(), strconv.FormatInt(int64(id), 10))}
}

func (ps *Panes) removeStrayJournals() {
	entries, _ := os.ReadDir(ps.journalDir())
	for _, entry := range entries {
		if id, _ := strconv.ParseInt(entry.Name(), 10, 64); ps.panes[api.PaneID(id)] == nil {
			_ = os.Remove(filepath.Join(ps.journalDir(), entry.Name())) // the next start tries again
		}
	}
}

// spend takes n bytes from the rate budget, and reports whether there were enough.
func (j *journal) spend(n int) bool {
	now := time.Now()
	left := min(j.budget+now.Sub(j.refilled).Seconds()*journalRate, journalBurst) - float64(n)
	j.budget, j.refilled = max(left, 0), now
	return left >= 0
}

func (j *journal) addOutput(output []byte, buf *buffer) {
	if !j.spend(len(output)) {
		j.fallBehind()
	} else if j.behind.IsZero() {
		buf.scratch = api.AppendFrames(buf.scratch[:0], recordOutput, output)
		j.add(buf.scratch)
	}
}

func (j *journal) addSize(size api.Size) {
	j.add(appendRecord(nil, recordSize, size))
	j.grown += resizeWeight
}

// add appends frames. After a failure, such as a full disk, the next keyframe repairs the journal or
// reports the error.
func (j *journal) add(frames []byte) {
	var err error
	if j.file == nil {
		j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	if err == nil {
		_, err = j.file.Write(frames)
	}
	j.grown += len(frames)
	if err != nil {
		j.fallBehind()
	}
}

func (j *journal) fallBehind() {
	if j.behind.IsZero() {
		j.behind = time.Now()
	}
}

func (j *journal) needsKeyframe() bool {
	if j.behind.IsZero() {
		return j.grown > journalLimit
	}
	j.spend(0)
	calm := j.budget > journalRate/4 && time.Since(j.lastKeyframe) > time.Second
	return calm || time.Since(j.behind) > floodInterval
}

func (j *journal) replace(frames []byte) error {
	j.close()
	j.behind, j.lastKeyframe, j.grown = time.Time{}, time.Now(), 0
	err := files.Replace(j.path, frames, 0o600)
	if err != nil {
		j.behind, j.lastKeyframe = time.Now(), time.Now().Add(floodInterval) // delay the next attempt
	}
	return err
}

func (j *journal) close() {
	if j.file != nil {
		j.file.Close()
		j.file = nil
	}
}

// replay calls each for every record. It truncates a final record that a crash left incomplete.
func (j *journal) replay(each func(api.Frame, []byte)) error {
	f, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	in, buf := bufio.NewReader(f), make([]byte, api.MaxFrame)
	for {
		kind, payload, err := api.ReadFrame(in, buf)
		if err != nil {
			return os.Truncate(j.path, int64(j.grown))
		}
		j.grown += api.FrameHeader + len(payload)
		each(kind, payload)
	}
}

func appendRecord(dst []byte, kind api.Frame, v any) []byte {
	payload, _ := json.Marshal(v) // these values always encode
	return api.AppendFrames(dst, kind, payload)
}
