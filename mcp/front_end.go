package mcp

import "thole/internal/api"

// frontEndTools are the browser tools that inspect a page's requests and styles, fake responses, or emulate a device.
func frontEndTools() []Tool {
	return []Tool{
		tool("browser_requests", api.BrowserRequests, Reads|Reaches, "List the page's requests, or with id show one's headers and bodies."),
		tool("browser_fake", api.BrowserFake, Destroys|Reaches, "Answer or fail matching requests, until clear. Needs evaluate's approval."),
		tool("browser_emulate", api.BrowserEmulate, Changes|Reaches, "Emulate until changed again."),
		tool("browser_styles", api.BrowserStyles, Reads|Reaches, "An element's box and computed CSS."),
	}
}
