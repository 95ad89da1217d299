package discovery

import (
	"errors"
	"os"
	"syscall"

	"github.com/gofrs/flock"

	"thole/internal/home"
)

// A Claim is a daemon's hold on a home. Clients watch its lock in the runtime folder. Since that
// folder may be removed, the daemon also locks the data folder itself, so that a second daemon cannot open the store.
type Claim struct {
	home    home.Home
	data    *os.File
	runtime *flock.Flock
}

// ClaimHome takes the home for this process. Its error is [ErrLocked] if another daemon has it.
func ClaimHome(h home.Home, f home.Folders) (*Claim, error) {
	data, err := os.Open(f.Data)
	if err != nil {
		return nil, err
	}
	c := &Claim{home: h, data: data, runtime: DaemonLock(h)}
	// On a filesystem that cannot lock a folder, the lock in the runtime folder has to be enough.
	if errors.Is(syscall.Flock(int(data.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		err = ErrLocked
	} else if err = data.Chmod(0o700); err == nil {
		err = c.Renew()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Renew makes the runtime folder and takes its lock, unless the whole home has been removed.
func (c *Claim) Renew() error {
	if _, err := os.Stat(c.data.Name()); err != nil {
		return err
	}
	if err := c.home.MakeRuntime(); err != nil {
		return err
	}
	c.runtime.Close()
	locked, err := c.runtime.TryLock()
	if err == nil && !locked {
		return ErrLocked
	}
	return err
}

// Close releases the home.
func (c *Claim) Close() {
	c.data.Close()
	c.runtime.Close()
}
