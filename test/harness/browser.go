package harness

import "fmt"

// OfflineBrowser writes a wrapper for Chromium that can reach only this machine, configures it as
// Thole's browser, and returns its path.
func (h *Home) OfflineBrowser() string {
	program := h.Write(h.Root+"/offline-chromium", "#!/bin/sh\nexec chromium --disable-background-networking "+
		"'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1' \"$@\"\n")
	h.Configure(fmt.Sprintf("[browser]\nprogram = %q\n", program))
	return program
}
