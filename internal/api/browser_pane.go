package api

// The methods behind an editor's browser pane. Only the user may call them. They act on the session's
// page, which is the tab that was used last.
const (
	// BrowserFrame and BrowserFollow answer as soon as the page differs from what the caller has.
	BrowserFrame  Method[FollowParams, PageFrame]   = "browser/frame"
	BrowserFollow Method[FollowParams, PageOutline] = "browser/follow"
	BrowserInput  Method[PageInputParams, None]     = "browser/input"
	BrowserPick   Method[PickParams, Picked]        = "browser/pick"
)

// FollowParams are the parameters of [BrowserFrame] and [BrowserFollow].
type FollowParams struct {
	Target
	// After is the version that the caller has, or 0.
	After uint32 `json:"after"`
}

// PageState is the part that [PageFrame] and [PageOutline] have in common. Without a URL, no page is open.
type PageState struct {
	// Version changes whenever any part of the answer does. Versions can be compared only for equality.
	Version uint32      `json:"version"`
	URL     string      `json:"url,omitempty"`
	Title   string      `json:"title,omitempty"`
	Dialog  *PageDialog `json:"dialog,omitempty"`
}

// A PageDialog is an open alert, confirm, prompt or beforeunload, which [BrowserDialog] answers.
type PageDialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"default,omitempty"`
}

// A PageFrame is the page as last drawn.
type PageFrame struct {
	PageState
	// Image is a JPEG of a viewport of Width by Height CSS pixels.
	Image  []byte `json:"image,omitempty"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
}

// A PageOutline is the page's whole outline. It has no lines while a dialog is open.
type PageOutline struct {
	PageState
	Lines []string `json:"lines"`
}

// PageInputParams are the parameters of [BrowserInput].
type PageInputParams struct {
	Target
	Events []PageInput `json:"events"`
}

// A PageInput is something that the user did, with the values of the DOM's event for it.
type PageInput struct {
	// Type is mousemove, mousedown, mouseup, wheel, keydown or keyup, or text for what was pasted or composed.
	Type string `json:"type"`

	X       float64 `json:"x,omitempty"`
	Y       float64 `json:"y,omitempty"`
	Button  int     `json:"button,omitempty"`
	Buttons int     `json:"buttons,omitempty"`
	Clicks  int     `json:"clicks,omitempty"`
	DX      float64 `json:"dx,omitempty"`
	DY      float64 `json:"dy,omitempty"`

	Key     string `json:"key,omitempty"`
	Code    string `json:"code,omitempty"`
	KeyCode int    `json:"key_code,omitempty"`
	Text    string `json:"text,omitempty"`

	Alt   bool `json:"alt,omitempty"`
	Ctrl  bool `json:"ctrl,omitempty"`
	Meta  bool `json:"meta,omitempty"`
	Shift bool `json:"shift,omitempty"`
}

// PickParams are a point of the viewport, in CSS pixels.
type PickParams struct {
	Target
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Picked is the element at a point.
type Picked struct {
	Ref string `json:"ref"`
	// Text is one line that tells an agent which element is meant.
	Text string `json:"text"`
}
