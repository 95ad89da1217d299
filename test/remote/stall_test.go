package remote

import (
	"fmt"
	"testing"

	"thole/internal/api"
	"thole/internal/discovery"
	"thole/test/harness"
)

func TestAListingOfOneHostGivesUpBeforeTheLinkDoes(t *testing.T) {
	laptop, box, _ := linked(t)
	box.Freeze()
	harness.Contains(t, laptop.Fails(3, "session", "list", "--closed", "--host", "box"), "box does not answer")
	harness.Contains(t, laptop.Fails(3, "list", "--host", "box"), "box is offline: it does not answer")
	box.Mend()
	box.AwaitOnline(true)
	laptop.Thole("list", "--host", "box")
}

func TestAddUpgradesAKnownHostWhoseProtocolIsOlder(t *testing.T) {
	t.Parallel()
	laptop := harness.New(t)
	box := laptop.AddHost("box")
	pane := box.Thole("new", "--", "cat")
	// The version is the same. The old program follows its greeting with bytes that mean nothing here, and hangs up.
	box.MustExec("rm", "home/.local/bin/thole")
	box.Write("home/.local/bin/thole", fmt.Sprintf("#!/bin/sh\nprintf '%s %s %d\\nanother kind of frame'\n", api.LinkMark, api.Version, api.Protocol-1))
	record, err := discovery.ReadRecord(box.Dialer().Home)
	harness.Must(t, err)
	record.Protocol--
	harness.Must(t, discovery.WriteRecord(box.Dialer().Home, record))
	box.Cut()
	box.AwaitOnline(false)
	box.Mend()

	added := laptop.Run("host", "add", "box", "box")
	equal(t, "the outcome of "+added.Stderr, added.Stdout, "box is online.\n")
	harness.Contains(t, added.Stderr, "Copying Thole")
	harness.Contains(t, laptop.Thole("list"), "box:"+pane+"\t")
	if harness.MustCall(box.Home, api.DaemonStatus, api.None{}).PID == record.PID {
		t.Error("the old daemon still runs")
	}
}
