package api

// The methods behind an editor's browser pane. Only the user may call them. They act on the session's
// page, which is the tab that was used last.
const (
	// BrowserFrame and BrowserFollow answer as soon as the page differs from what the caller has.
	BrowserFrame  Method[FollowParams, PageFrame]          = "browser/frame"
	BrowserFollow Method[FollowParams, PageOutline]        = "browser/follow"
	BrowserInput  Method[PageInputParams, PageInputResult] = "browser/input"
	BrowserCopied Method[Target, Copied]                   = "browser/copied"
	// BrowserQuestion gives the whole of what the page asks, and BrowserAnswer answers it.
	BrowserQuestion Method[Target, PageQuestion] = "browser/question"
	BrowserAnswer   Method[PageAnswer, None]     = "browser/answer"
	BrowserPick     Method[PickParams, Picked]   = "browser/pick"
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
	Tabs    []PageTab   `json:"tabs,omitempty"`
	// Question has only the ID, kind and title of what the page asks. The action [ActAnswerPage] asks the user.
	Question *PageQuestion `json:"question,omitempty"`
	// Failure is set while no page is open because the browser did not start.
	Failure *PageFailure `json:"failure,omitempty"`
}

// A PageTab is one of the session's browser tabs. [BrowserTabs] selects and closes them.
type PageTab struct {
	ID      int    `json:"id"`
	Title   string `json:"title"`
	Current bool   `json:"current,omitzero"`
}

// A PageFailure says in one line why the browser did not start, and has what the browser printed.
type PageFailure struct {
	Cause string `json:"cause"`
	Log   string `json:"log,omitempty"`
}

// A PageQuestionKind says what a page asks for. It is one of the constants, or the type of a date, time or colour input.
type PageQuestionKind string

// The kinds of question that a page asks.
const (
	PageAsksOption PageQuestionKind = "option"
	PageAsksFile   PageQuestionKind = "file"
	PageAsksFiles  PageQuestionKind = "files"
	PageAsksFolder PageQuestionKind = "folder"
	// PageAsksLogin is the only kind that a page can ask without a click or a key from the user.
	PageAsksLogin PageQuestionKind = "login"
)

// A PageQuestion is what a browser would ask in a pop-up of its own.
type PageQuestion struct {
	ID      int              `json:"id"`
	Kind    PageQuestionKind `json:"kind"`
	Title   string           `json:"title,omitempty"`
	Options []PageOption     `json:"options,omitempty"`
	Value   string           `json:"value,omitempty"`
	Min     string           `json:"min,omitempty"`
	Max     string           `json:"max,omitempty"`
}

// A PageOption is an entry of a select or a datalist. Detail is its group or its explanation.
type PageOption struct {
	Label   string `json:"label"`
	Detail  string `json:"detail,omitempty"`
	Current bool   `json:"current,omitzero"`
}

// A PageAnswer answers the [PageQuestion] with that ID.
type PageAnswer struct {
	Target
	ID     int  `json:"id"`
	Cancel bool `json:"cancel,omitzero"`
	// Text is a value, the index of an option, or a user name.
	Text     string     `json:"text,omitempty"`
	Password string     `json:"password,omitempty"`
	Files    []PageFile `json:"files,omitempty"`
}

// A PageFile is a file that the user chose for a page.
type PageFile struct {
	Path string `json:"path"`
	// Sent says that the file is on another machine than the browser, and that Data is its content.
	Sent bool   `json:"sent,omitzero"`
	Data []byte `json:"data,omitempty"`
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
	// Tab is the tab that the user was looking at. Without it the input goes to the session's page.
	Tab    int         `json:"tab,omitempty"`
	Events []PageInput `json:"events"`
}

// PageInputResult is the result of [BrowserInput].
type PageInputResult struct {
	// MayCopy says that the input may have copied text, which [BrowserCopied] then gives.
	MayCopy bool `json:"may_copy,omitzero"`
}

// Copied is the text for the user's clipboard. It is empty if nothing was copied.
type Copied struct {
	Text string `json:"text"`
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
