package desktop

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

const service = "org.freedesktop.Notifications"

func show(ctx context.Context, title, body string) error {
	// The address is worked out here, because the library would launch a bus if it found none.
	address := cmp.Or(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), fmt.Sprintf("unix:path=/run/user/%d/bus", os.Getuid()))
	bus, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer bus.Close()
	server := bus.Object(service, "/org/freedesktop/Notifications")
	var capabilities []string
	if err := server.CallWithContext(ctx, service+".GetCapabilities", 0).Store(&capabilities); err != nil {
		return err
	}
	if slices.Contains(capabilities, "body-markup") {
		body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(body)
	}
	return server.CallWithContext(ctx, service+".Notify", 0,
		"Thole", uint32(0), "", title, body, []string{}, map[string]dbus.Variant{}, int32(-1)).Err
}
