package api

// The methods on a session's browser. Each acts on the caller's current tab.
const (
	BrowserNavigate        Method[NavigateParams, BrowserAnswer]   = "browser/navigate"
	BrowserBack            Method[Target, BrowserAnswer]           = "browser/back"
	BrowserForward         Method[Target, BrowserAnswer]           = "browser/forward"
	BrowserReload          Method[Target, BrowserAnswer]           = "browser/reload"
	BrowserClose           Method[Target, BrowserAnswer]           = "browser/close"
	BrowserSnapshot        Method[SnapshotParams, BrowserAnswer]   = "browser/snapshot"
	BrowserScreenshot      Method[ScreenshotParams, BrowserAnswer] = "browser/screenshot"
	BrowserClick           Method[ClickParams, BrowserAnswer]      = "browser/click"
	BrowserHover           Method[HoverParams, BrowserAnswer]      = "browser/hover"
	BrowserType            Method[TypeParams, BrowserAnswer]       = "browser/type"
	BrowserSelect          Method[SelectParams, BrowserAnswer]     = "browser/select"
	BrowserUpload          Method[UploadParams, BrowserAnswer]     = "browser/upload"
	BrowserPress           Method[PressParams, BrowserAnswer]      = "browser/press"
	BrowserScroll          Method[ScrollParams, BrowserAnswer]     = "browser/scroll"
	BrowserDrag            Method[DragParams, BrowserAnswer]       = "browser/drag"
	BrowserDialog          Method[DialogParams, BrowserAnswer]     = "browser/dialog"
	BrowserTabs            Method[TabsParams, BrowserAnswer]       = "browser/tabs"
	BrowserResize          Method[ViewportParams, BrowserAnswer]   = "browser/resize"
	BrowserWaitFor         Method[WaitForParams, BrowserAnswer]    = "browser/waitFor"
	BrowserConsole         Method[ConsoleParams, BrowserAnswer]    = "browser/console"
	BrowserNetworkFailures Method[FailuresParams, BrowserAnswer]   = "browser/networkFailures"
	BrowserEvaluate        Method[EvaluateParams, BrowserAnswer]   = "browser/evaluate"
)

// The events of a session's browser.
const (
	// EventBrowserPage carries the [Page] when its address or title has changed.
	EventBrowserPage EventType = "browser.page"
	// EventBrowserClosed says that the browser shows no page any more.
	EventBrowserClosed EventType = "browser.closed"
)

// A BrowserAnswer is plain text in which what came from the page is marked.
type BrowserAnswer struct {
	Text string `json:"text"`
	// JPEG is a screenshot's image.
	JPEG []byte `json:"jpeg,omitempty"`
}

// NavigateParams are the parameters of [BrowserNavigate].
type NavigateParams struct {
	Target
	// URL may be a path, which means the session's dev server.
	URL string `json:"url"`
}

// SnapshotParams are the parameters of [BrowserSnapshot].
type SnapshotParams struct {
	Target
	Ref  string `json:"ref,omitempty"`
	Find string `json:"find,omitempty"`
	// Offset is the number of lines to skip.
	Offset int  `json:"offset,omitempty"`
	Full   bool `json:"full,omitempty"`
}

// ScreenshotParams are the parameters of [BrowserScreenshot].
type ScreenshotParams struct {
	Target
	Ref      string `json:"ref,omitempty"`
	FullPage bool   `json:"full_page,omitempty"`
	Share    bool   `json:"share,omitempty"`
}

// ClickParams are the parameters of [BrowserClick].
type ClickParams struct {
	Target
	Ref    string `json:"ref"`
	Double bool   `json:"double,omitempty"`
	// Button is left, right or middle.
	Button string `json:"button,omitempty"`
}

// HoverParams are the parameters of [BrowserHover].
type HoverParams struct {
	Target
	Ref string `json:"ref"`
}

// A FieldText is the text for one field of a page.
type FieldText struct {
	Ref  string `json:"ref"`
	Text string `json:"text"`
}

// TypeParams are the parameters of [BrowserType]: Ref and Text, or Fields.
type TypeParams struct {
	Target
	Ref string `json:"ref,omitempty"`
	// Text is a pointer since leaving it out must not clear the field.
	Text   *string     `json:"text,omitempty"`
	Fields []FieldText `json:"fields,omitempty"`
	Submit bool        `json:"submit,omitempty"`
}

// SelectParams are the parameters of [BrowserSelect].
type SelectParams struct {
	Target
	Ref    string   `json:"ref"`
	Values []string `json:"values"`
}

// UploadParams are the parameters of [BrowserUpload].
type UploadParams struct {
	Target
	Ref   string   `json:"ref"`
	Paths []string `json:"paths"`
}

// PressParams are the parameters of [BrowserPress].
type PressParams struct {
	Target
	Key string `json:"key"`
}

// ScrollParams are the parameters of [BrowserScroll].
type ScrollParams struct {
	Target
	Ref string  `json:"ref,omitempty"`
	DX  float64 `json:"dx,omitempty"`
	DY  float64 `json:"dy,omitempty"`
}

// DragParams are the parameters of [BrowserDrag]. Both ends are refs.
type DragParams struct {
	Target
	From string `json:"from"`
	To   string `json:"to"`
}

// DialogParams are the parameters of [BrowserDialog].
type DialogParams struct {
	Target
	Accept bool `json:"accept"`
	// Text answers a prompt. Without it the prompt's own proposal stands.
	Text *string `json:"text,omitempty"`
}

// TabsParams are the parameters of [BrowserTabs].
type TabsParams struct {
	Target
	// Action is list, new, select or close.
	Action string `json:"action"`
	ID     int    `json:"id,omitempty"`
}

// ViewportParams are the parameters of [BrowserResize], in CSS pixels.
type ViewportParams struct {
	Target
	Width  int `json:"width"`
	Height int `json:"height"`
}

// WaitForParams are the parameters of [BrowserWaitFor]. All that are given must hold at once.
type WaitForParams struct {
	Target
	Text           string  `json:"text,omitempty"`
	TextGone       string  `json:"text_gone,omitempty"`
	Selector       string  `json:"selector,omitempty"`
	URL            string  `json:"url,omitempty"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty"`
}

// FailuresParams are the parameters of [BrowserNetworkFailures].
type FailuresParams struct {
	Target
	// Since is the cursor from an earlier answer. Without it the answer starts at the last
	// navigation or reload that a caller asked for.
	Since *int `json:"since,omitempty"`
}

// ConsoleParams are the parameters of [BrowserConsole].
type ConsoleParams struct {
	Target
	// Since is as in [FailuresParams].
	Since *int `json:"since,omitempty"`
	// Level is the least severe one to give: debug, info, warning or error.
	Level string `json:"level,omitempty"`
}

// EvaluateParams are the parameters of [BrowserEvaluate].
type EvaluateParams struct {
	Target
	Script string `json:"script"`
	Ref    string `json:"ref,omitempty"`
}
