package suite

import "slices"

// A target describes an element as a person would: by its name, and by the roles that it may have.
// An element without a name is described as the first one after an element with another role.
type target struct{ roles, name, after string }

type verb int

const (
	click verb = iota
	doubleClick
	fill
	press
	drag
	upload
	// clickAt, dragAt and scroll act on a point. Their target starts at the page's top left corner, so
	// the point is the same whether a tool counts from the element or from the viewport.
	clickAt
	dragAt
	scroll
	// see waits for text on the page, and read looks for it in the outline, which also has fields' values.
	see
	read
)

type step struct {
	verb   verb
	on, to target
	// text is what is typed, pressed, uploaded or looked for.
	text string
	// x and y are a point, and dx and dy how far to drag or scroll from it.
	x, y, dx, dy int
	// opens says that the step shows a list, whose items are then used and not those that were seen before.
	opens bool
	way   way
}

// A way is how a step is done. The peers have other ways for when their usual tool does not work.
type way int

const (
	usual way = iota
	// byHand focuses a field and replaces its selected text, or drags in many small moves.
	byHand
	// byKeys is like byHand, but types key by key. It clicks the step's point to focus a field, if it must.
	byKeys
)

// A Task is one job on one page.
type Task struct {
	// Name is the widget's page, or the app.
	Name string
	// Want is the state of the widget or app when the job is done.
	Want  string
	steps []step
}

// in returns the task with its typing and dragging done in another way, and whether that changes anything.
func (t Task) in(w way) (other Task, differs bool) {
	t.steps = slices.Clone(t.steps)
	for i, s := range t.steps {
		if s.verb == fill || w == byHand && (s.verb == drag || s.verb == dragAt) {
			t.steps[i].way, differs = w, true
		}
	}
	return t, differs
}

// Attachment is the file that the working directory must hold for a task to upload, and AttachmentText its content.
const (
	Attachment     = "notes.txt"
	AttachmentText = "Bring a coat"
)

func field(name string) target  { return target{roles: "textbox combobox searchbox", name: name} }
func button(name string) target { return target{roles: "button", name: name} }
func text(name string) target   { return target{name: name} }

func clicks(on target) step             { return step{verb: click, on: on} }
func fills(on target, text string) step { return step{verb: fill, on: on, text: text} }
func presses(key string) step           { return step{verb: press, text: key} }
func sees(text string) step             { return step{verb: see, text: text} }
func reads(text string) step            { return step{verb: read, text: text} }

func task(name, want string, steps ...step) Task { return Task{name, want, steps} }

// WidgetTasks returns one job for each page in testdata/widgets.
func WidgetTasks() []Task {
	const (
		letter = "Hello team,\nThanks a lot"
		code   = "function add(a, b) {\n  return [a + b];\n}"
		notes  = "# Notes\n\n- one\n- two"
	)
	write := func(name, label, text, part string) Task {
		return task(name, text, fills(field(label), text), reads(part))
	}
	// The input of a code editor is hidden, so the step also has a point in the editor.
	edit := func(name, text, part string, y int) Task {
		return task(name, text, step{verb: fill, on: field(""), text: text, x: 300, y: y}, reads(part))
	}
	option := func(name string) target { return target{roles: "option gridcell", name: name} }
	item := func(name string) target { return target{roles: "menuitem treeitem", name: name} }
	return []Task{
		write("contenteditable", "Message", letter, "Thanks a lot"),
		task("tinymce", letter, fills(target{roles: "generic", after: "iframe"}, letter), reads("Thanks a lot")),
		write("prosemirror", "Message", letter, "Thanks a lot"),
		write("lexical", "Message", letter, "Thanks a lot"),
		write("quill", "", letter, "Thanks a lot"),
		edit("monaco", code, "a + b", 12),
		edit("codemirror5", code, "a + b", 12),
		edit("codemirror6", code, "a + b", 12),
		edit("ace", code, "a + b", 12),
		edit("easymde", notes, "two", 100),
		task("jsoneditor", `{"host":"beta","port":8080}`, fills(target{roles: "generic", name: "alpha"}, "beta"), presses("Tab"), reads("beta")),

		task("react-select", "Portugal", fills(field("Country"), "Po"), clicks(option("Portugal")), sees("Portugal")),
		task("tom-select", "Norway,Spain",
			step{verb: click, on: field("Countries"), opens: true}, clicks(option("Norway")), clicks(option("Spain")), reads("Spain")),
		task("tagify", "bug,urgent", fills(field("Tags input field"), "urgent"), presses("Enter"), sees("urgent")),
		task("flatpickr", "2024-03-21", clicks(field("Arrival")), clicks(text("March 21, 2024")), reads("2024-03-21")),
		task("react-datepicker", "Tue Apr 16 2024",
			clicks(field("Departure")), clicks(button("Next Month")), clicks(option("April 16th")), reads("04/16/2024")),
		task("imask", "4155550123", fills(field("Phone"), "4155550123"), reads("(415) 555-0123")),

		task("nouislider", "70.00", step{verb: dragAt, on: target{roles: "main"}, x: 120, y: 49, dx: 200}, sees("70.00")),
		task("radix-slider", "60", clicks(target{roles: "slider", name: "Volume"}), presses("ArrowRight"), presses("ArrowRight"), sees("60 percent")),
		task("sortable", "Build,Test,Design,Ship", step{verb: drag, on: text("Design"), to: text("Test")}, reads("Design")),
		task("dnd-kit", "Done", step{verb: drag, on: button("Fix login"), to: target{roles: "region", name: "Done"}}, reads("Fix login")),
		task("filepond", Attachment+": "+AttachmentText, step{verb: upload, on: button("Browse"), text: Attachment}, sees(Attachment)),

		task("react-window", "500",
			step{verb: scroll, on: target{roles: "list", name: "Invoices"}, x: 100, y: 100, dy: 14900}, clicks(button("Invoice 500")), sees("Opened number 500")),
		task("ag-grid", "Acme", step{verb: doubleClick, on: target{roles: "gridcell", name: "Customer 3"}}, fills(field("Input Editor"), "Acme"), presses("Enter"), sees("Acme")),
		task("tabulator", "page 2 by total asc", clicks(target{roles: "columnheader", name: "Total"}), clicks(button("Next Page")), sees("Customer 66")),
		task("jstree", "router.ts", step{verb: doubleClick, on: item("src")}, clicks(item("router.ts")), reads("router.ts")),

		task("signature-pad", "from 50,100 rightwards", step{verb: dragAt, on: target{roles: "image", name: "Signature"}, x: 50, y: 100, dx: 300}),
		task("chart", "South", step{verb: clickAt, on: target{roles: "image", name: "Sales"}, x: 260, y: 130}, sees("Region South")),

		task("sweetalert", "Atlas", clicks(button("Rename")), fills(field("New name"), "Atlas"), clicks(button("Save")), sees("Now called Atlas")),
		task("radix-dialog", "Grace, Arlington, closed",
			clicks(button("Edit profile")), fills(field("Name"), "Grace"), fills(field("City"), "Arlington"), clicks(button("Save")), sees("Grace of Arlington")),
		task("radix-menu", "CSV", clicks(button("Actions")), clicks(item("Export")), clicks(item("CSV")), sees("Exported as CSV")),
		task("shoelace", "Platform true business",
			fills(field("Team"), "Platform"), clicks(text("Newsletter")), clicks(field("Plan")), clicks(option("Business")), reads("Business")),
	}
}

// AppTasks returns one job for each app in testdata/apps.
func AppTasks() []Task {
	return []Task{
		task("next", `[{"title":"Broken link","detail":"The footer's link is dead."}]`,
			clicks(target{roles: "link", name: "New ticket"}), fills(field("Title"), "Broken link"), fills(field("Detail"), "The footer's link is dead."),
			clicks(button("Create")), sees("1 open")),
		task("vite", `[{"title":"Buy milk","done":true},{"title":"Call the bank","done":false}]`,
			fills(field("New task"), "Call the bank"), presses("Enter"), sees("2 left"), clicks(target{roles: "checkbox", name: "Buy milk"}), sees("1 left")),
	}
}

// LogIn is the job of logging in as ada with the password "secret".
func LogIn() Task {
	return task("login", "", fills(field("Email"), "ada"), fills(field("Password"), "secret"), presses("Enter"), sees("Welcome, ada"))
}
