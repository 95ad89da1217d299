package harness

import (
	"time"

	"github.com/godbus/dbus/v5"

	"thole/internal/environ"
)

// A Desktop is a notification service on the home's own session bus.
type Desktop struct {
	t     T
	shown chan string
}

// Desktop starts the bus and the service.
func (h *Home) Desktop() *Desktop {
	h.T.Helper()
	address := environ.Get(h.Env, "DBUS_SESSION_BUS_ADDRESS")
	config := h.Write(h.Root+"/bus.conf", `<busconfig><type>session</type><listen>`+address+`</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	h.Launch(h.Command("dbus-daemon", "--nofork", "--print-address", "--config-file", config)).AwaitOutput("unix:")
	bus, err := dbus.Connect(address)
	Must(h.T, err)
	h.T.Cleanup(func() { bus.Close() })
	d := &Desktop{t: h.T, shown: make(chan string, 100)}
	const service = "org.freedesktop.Notifications"
	Must(h.T, bus.ExportMethodTable(map[string]any{
		"GetCapabilities": func() ([]string, *dbus.Error) { return []string{"body", "body-markup"}, nil },
		"Notify": func(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
			d.shown <- title + "\n" + body
			return 1, nil
		},
	}, "/org/freedesktop/Notifications", service))
	_, err = bus.RequestName(service, 0)
	Must(h.T, err)
	return d
}

// Next returns the title and, on a second line, the body of the next notification.
func (d *Desktop) Next() string {
	d.t.Helper()
	select {
	case shown := <-d.shown:
		return shown
	case <-time.After(Patience):
		d.t.Fatalf("no desktop notification came")
		return ""
	}
}
