package faults

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"thole/test/harness"
)

func TestAKeeperAtItsLimitOfDescriptorsRefusesAPaneAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), project)
	pane, keeper := startEcho(shop), status(shop).Keeper
	var was unix.Rlimit
	harness.Must(t, unix.Prlimit(keeper, unix.RLIMIT_NOFILE, nil, &was))
	harness.Must(t, unix.Prlimit(keeper, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: was.Max}, nil))
	harness.Contains(t, shop.Fails(1, "new"), "too many open files")
	harness.Contains(t, shop.Fails(1, "task", "run", "hello"), "too many open files")
	harness.Must(t, unix.Prlimit(keeper, unix.RLIMIT_NOFILE, &was, nil))
	if children := strings.Fields(shop.MustExec("pgrep", "-P", fmt.Sprint(keeper))); len(children) != 1 {
		t.Errorf("the keeper has the children %v", children)
	}
	checkEchoes(shop, pane, "still")
	harness.Contains(t, shop.Thole("task", "run", "hello"), "hello")
}
