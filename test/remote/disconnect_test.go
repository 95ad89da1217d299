package remote

import (
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestASlowCallEndsWithItsLink(t *testing.T) {
	laptop, box, shop := linked(t)
	w := window(box)
	gate := fifo(box.Home, "gate")
	defer func() { _, _ = gate.WriteString("go on\n") }() // Or a failure would leave the hook waiting.
	shop.Write(".git/hooks/post-checkout", "#!/bin/sh\ntouch "+box.Path("begun")+"; read line <"+gate.Name()+"\n")
	shop.Thole("trust", "set", ".", "trusted")
	making := laptop.Start("session", "new", "slow", "--host", "box:shop")
	harness.Until(t, "the checkout", func() bool { _, err := os.Stat(box.Path("begun")); return err == nil })
	call := shop.Agent().Go("session_rename", harness.Args{"name": "renamed"})
	w.AwaitRequests(1)

	box.Cut()
	harness.Contains(t, making.Wait().Stderr, "whether it took effect")
	harness.Contains(t, call.Fails(), noWindow)
	box.AwaitOnline(false)
	box.Mend()
	box.AwaitOnline(true)

	_, err := gate.WriteString("go on\nand the next\n")
	harness.Must(t, err)
	harness.Contains(t, laptop.Thole("session", "new", "next", "--host", "box:shop"), "/shop/next")
}

func TestARunEndsWhenItsReaderGoes(t *testing.T) {
	laptop, _, shop := linked(t)
	shop.Write("Makefile", "flood:\n\t@yes | tee flooded\n")
	shop.Write("flooded", "")
	// The reader behaves like a pager: it reads nothing, and then quits.
	gate := fifo(laptop, "gate")
	paging := laptop.Launch(laptop.Command("sh", "-c", harness.Bin(t)+"/thole task run flood --host box:shop | head -n 1 "+gate.Name()))
	size, same := 0, 0
	harness.Until(t, "the task to be held up", func() bool {
		if now := len(shop.Read("flooded")); now == 0 || now != size {
			size, same = now, 0
		}
		same++
		return same > 20
	})
	_, err := gate.WriteString("q\n")
	harness.Must(t, err)
	paging.Wait()
	harness.Until(t, "the run to end", func() bool { return !strings.Contains(shop.Thole("history"), "running") })
}

func TestAFileThatCannotBeReceivedIsReleased(t *testing.T) {
	laptop, box, shop := linked(t)
	window(box)
	laptop.Write(laptop.Root+"/thole/data/hosts", "in the folder's way")
	shop.Write("film.mp4", strings.Repeat("x", 1<<20))
	agent := shop.Agent()
	goroutines := func() int { return harness.MustCall(shop, api.DaemonStatus, api.None{}).Goroutines }
	const files = 20
	before := goroutines()
	for range files {
		harness.Contains(t, agent.Call("session_share", harness.Args{"path": "film.mp4"}), "could not take all")
	}
	harness.Until(t, "the host to stop sending", func() bool { return goroutines() < before+files/2 })
}
