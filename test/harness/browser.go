package harness

import "fmt"

// OfflineBrowser writes a program that is Chromium with no host but this one in reach, makes it
// Thole's browser, and returns its path.
func (h *Home) OfflineBrowser() string {
	program := h.Write(h.Root+"/offline-chromium", "#!/bin/sh\nexec chromium --disable-background-networking "+
		"'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1' \"$@\"\n")
	h.Configure(fmt.Sprintf("[browser]\nprogram = %q\n", program))
	return program
}
