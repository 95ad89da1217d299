package terminal

// maxCanonicalLine is how many bytes of one line the kernel keeps, before the newline.
const maxCanonicalLine = 1023

// probeInput knows nothing on macOS, so there a program that reads whole lines counts as busy.
func probeInput(int, bool) (unread, awaited bool) { return false, false }
