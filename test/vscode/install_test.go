package vscode_test

import (
	"testing"

	"thole/test/harness"
)

// These editors cannot be had for a test, so scripts take their place. TestVSCode installs into a real one.
func TestInstallReachesEveryEditorFound(t *testing.T) {
	h := harness.New(t)
	h = h.With("PATH=" + h.Path("editors"))
	for _, name := range []string{"code", "codium"} {
		h.Write("editors/"+name, "#!/bin/sh\ntest -s \"$2\" && echo \"$1\" >\"$0.called\"\n")
	}
	h.Write("editors/cursor", "#!/bin/sh\necho the disk is full >&2\nexit 1\n")
	result := h.Run("install", "vscode")
	equal(t, "the exit code", result.Code, 1)
	harness.Contains(t, result.Stdout, "in Visual Studio Code.", "in VSCodium.")
	harness.Contains(t, result.Stderr, "editors/cursor", "the disk is full")
	equal(t, "the call after the failure", h.Read("editors/codium.called"), "--install-extension\n")

	harness.Contains(t, h.With("PATH="+h.Path("nowhere")).Fails(1, "install", "vscode"), "put your editor's command on PATH")
}
