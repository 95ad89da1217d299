package terminal

import "time"

const (
	// Output is a flood once it exceeds floodRate bytes a second by floodBurst bytes. Copying such output to a
	// terminal would slow the program down, and nobody can read it.
	floodRate  = 8 << 20
	floodBurst = 1 << 20
	floodLimit = floodBurst * time.Second / floodRate
	// Output has eased once it is below easyRate bytes a second. After a flood, that takes a pause of about
	// easyLimit, which is longer than a busy machine makes a program wait.
	easyRate  = 256 << 10
	easyLimit = 250 * time.Millisecond
)

// A floodMeter tells whether output is too fast for terminals.
type floodMeter struct {
	// These are when terminals that read at floodRate and at easyRate would finish the output so far.
	fastDone, easyDone time.Time
}

// add counts n bytes, and reports whether they are part of a flood.
func (f *floodMeter) add(n int) bool {
	now := time.Now()
	left := func(done time.Time, rate time.Duration) time.Duration {
		return max(done.Sub(now), 0) + time.Duration(n)*time.Second/rate
	}
	fast := left(f.fastDone, floodRate)
	f.fastDone, f.easyDone = now.Add(min(fast, floodLimit)), now.Add(min(left(f.easyDone, easyRate), easyLimit))
	return fast > floodLimit
}

func (f *floodMeter) flooding() bool { return time.Until(f.fastDone) >= floodLimit-sketchInterval }

func (f *floodMeter) eased() bool { return time.Until(f.easyDone) < sketchInterval }
