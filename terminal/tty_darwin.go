package terminal

// maxCanonicalLine is how many bytes of one line the kernel keeps, before the newline.
const maxCanonicalLine = 1023

// probeInput cannot inspect the PTY on macOS, so a program that waits for a line counts as busy there.
func probeInput(int, bool) (unread, awaited bool) { return false, false }
