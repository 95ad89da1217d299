package desktop

import (
	"context"
	"os/exec"
	"runtime"
	"strings"
)

// LacksKeychain reports whether this process runs on a Mac outside the desktop's login session, as it does when
// it was started over ssh. The login Keychain is then locked to it, and to everything that it starts.
func LacksKeychain(ctx context.Context) bool {
	return runtime.GOOS == "darwin" && outsideLogin(ctx, "/bin/launchctl")
}

// outsideLogin asks launchd for the kind of session. Asking the Keychain itself could open a password dialog.
func outsideLogin(ctx context.Context, launchctl string) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	kind, err := exec.CommandContext(ctx, launchctl, "managername").Output()
	return err == nil && strings.TrimSpace(string(kind)) != "Aqua"
}
