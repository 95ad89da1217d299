package proc

import (
	"bufio"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// start runs a script as the root of a tree, and returns the first n numbers that it prints.
func start(t *testing.T, script string, n int, files ...*os.File) (Tree, []int) {
	t.Helper()
	mark := NewMark()
	cmd := exec.Command("sh", "-c", script)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), mark}
	cmd.Dir = t.TempDir()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.ExtraFiles = files
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	tree := TreeOf(cmd.Process.Pid, mark)
	t.Cleanup(func() {
		if err := tree.End(t.Context(), 0); err != nil {
			t.Error(err)
		}
		_ = cmd.Wait()
	})
	numbers, lines := make([]int, n), bufio.NewReader(out)
	for i := range numbers {
		if _, err := fmt.Fscanln(lines, &numbers[i]); err != nil {
			t.Fatal(err)
		}
	}
	return tree, numbers
}

func TestAncestorsLeadFromAChildToThisProcess(t *testing.T) {
	tree, pids := start(t, `ln -s "$(command -v sh)" 'a) (b'; './a) (b' -c 'echo $$; sleep 600; :' x ''  y; :`, 1)
	chain := slices.Collect(Ancestors(pids[0]))
	if len(chain) < 3 || chain[0].Name != "a) (b" || chain[1].PID != tree.Root || chain[2].PID != os.Getpid() {
		t.Fatalf("ancestors = %+v", chain)
	}
	if got := Command(pids[0]); !slices.Equal(got[3:], []string{"x", "", "y"}) {
		t.Errorf("command = %q", got)
	}
	if _, err := os.Lstat(filepath.Join(Dir(pids[0]), "a) (b")); err != nil {
		t.Errorf("directory: %v", err)
	}
}

func TestEndReachesEveryKindOfDescendantAndNoOther(t *testing.T) {
	bystander, _ := start(t, `echo 0; sleep 600`, 1)
	tree, pids := start(t, `
		stay='echo $$; exec sleep 600'
		sh -c "$stay" &
		(env -i sh -c "$stay" &)
		(setsid sh -c "$stay" &)
		setsid env -i sh -c "trap '' TERM HUP; $stay" &
		wait`, 4)
	members, err := tree.PIDs()
	if err != nil {
		t.Fatal(err)
	}
	if err := tree.End(t.Context(), 100*time.Millisecond); err != nil {
		t.Fatal(err)
	}
	for _, pid := range append(pids, tree.Root) {
		if !slices.Contains(members, pid) || Alive(pid) {
			t.Errorf("process %d: members were %v, alive = %v", pid, members, Alive(pid))
		}
	}
	if !Alive(bystander.Root) {
		t.Error("a process of another tree was ended")
	}
}

func TestEndLetsAProcessCleanUp(t *testing.T) {
	tree, _ := start(t, `trap 'sleep 0.1 && touch clean; exit' TERM; echo 0; while :; do sleep 0.05; done`, 1)
	dir := Dir(tree.Root)
	if err := tree.End(t.Context(), time.Minute); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "clean")); err != nil {
		t.Error(err)
	}
}

func TestAReusedPIDIsNotInTheTree(t *testing.T) {
	other, _ := start(t, `echo 0; sleep 600`, 1)
	stale := Tree{Root: other.Root, Started: other.Started - 1, Mark: NewMark()}
	if pids, err := stale.PIDs(); err != nil || len(pids) > 0 {
		t.Errorf("PIDs() = %v, %v", pids, err)
	}
}

func TestListenersAreThoseOfTheTree(t *testing.T) {
	var files []*os.File
	var want []netip.AddrPort
	for _, address := range []string{"127.0.0.1:0", "[::1]:0", "127.0.0.1:0"} {
		l, err := net.Listen("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		f, err := l.(*net.TCPListener).File()
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		files, want = append(files, f), append(want, netip.MustParseAddrPort(l.Addr().String()))
	}
	tree, _ := start(t, `sleep 600 & echo 0; wait`, 1, files[:2]...)
	got, err := tree.Listeners()
	if err != nil || len(got) != 2 || !slices.Contains(got, want[0]) || !slices.Contains(got, want[1]) {
		t.Errorf("Listeners() = %v, %v; want %v", got, err, want[:2])
	}
}
