package api

// An ActionID names something that the user can do from a dashboard or a palette.
type ActionID string

// The actions.
const (
	ActApprove           ActionID = "request.approve"
	ActDeny              ActionID = "request.deny"
	ActAlways            ActionID = "request.always"
	ActReviewRequest     ActionID = "request.review"
	ActRequestDetails    ActionID = "request.details"
	ActAnswer            ActionID = "request.answer"
	ActRequestTerminal   ActionID = "request.terminal"
	ActNext              ActionID = "attention.next"
	ActNewSession        ActionID = "session.new"
	ActOpenSession       ActionID = "session.open"
	ActRenameSession     ActionID = "session.rename"
	ActCloseSession      ActionID = "session.close"
	ActRestoreSession    ActionID = "session.restore"
	ActResumeSession     ActionID = "session.resume"
	ActSync              ActionID = "session.sync"
	ActLand              ActionID = "session.land"
	ActSendFailedCheck   ActionID = "run.send_check"
	ActOpenPull          ActionID = "pull.open"
	ActShowPull          ActionID = "pull.show"
	ActPullFeedback      ActionID = "pull.feedback"
	ActFromPull          ActionID = "session.from_pull"
	ActFromIssue         ActionID = "session.from_issue"
	ActSetUp             ActionID = "session.setup"
	ActSetupLog          ActionID = "session.setup_log"
	ActStartAgent        ActionID = "agent.start"
	ActInstallMCP        ActionID = "agent.install_mcp"
	ActInstallHooks      ActionID = "agent.install_hooks"
	ActUninstallMCP      ActionID = "agent.uninstall_mcp"
	ActUninstallHooks    ActionID = "agent.uninstall_hooks"
	ActNewPane           ActionID = "pane.new"
	ActOpenPane          ActionID = "pane.open"
	ActEndPane           ActionID = "pane.end"
	ActOpenBrowser       ActionID = "browser.open"
	ActAnswerPage        ActionID = "browser.answer"
	ActCloseBrowser      ActionID = "browser.close"
	ActShareLogin        ActionID = "browser.share_login"
	ActResetBrowser      ActionID = "browser.reset"
	ActStartServer       ActionID = "server.start"
	ActRestartServer     ActionID = "server.restart"
	ActStopServer        ActionID = "server.stop"
	ActServerLog         ActionID = "server.log"
	ActServerPane        ActionID = "server.pane"
	ActRunTask           ActionID = "task.run"
	ActShowRun           ActionID = "run.show"
	ActRunErrors         ActionID = "run.errors"
	ActDiagnoseRun       ActionID = "run.diagnose"
	ActCancelRun         ActionID = "run.cancel"
	ActOlderRuns         ActionID = "run.older"
	ActSendReference     ActionID = "send.reference"
	ActSendProblems      ActionID = "send.problems"
	ActSendText          ActionID = "send.text"
	ActSendPrompt        ActionID = "send.prompt"
	ActEditMessage       ActionID = "message.edit"
	ActSendMessage       ActionID = "message.send"
	ActRemoveMessage     ActionID = "message.remove"
	ActReview            ActionID = "review.open"
	ActOpenChange        ActionID = "review.file"
	ActOpenAllChanges    ActionID = "review.all"
	ActSendReview        ActionID = "review.send"
	ActDiscardReview     ActionID = "review.discard"
	ActDeleteComment     ActionID = "review.delete_comment"
	ActKeepHunk          ActionID = "review.keep_hunk"
	ActKeepFile          ActionID = "review.keep_file"
	ActKeepAll           ActionID = "review.keep_all"
	ActUndoHunk          ActionID = "review.undo_hunk"
	ActUndoFile          ActionID = "review.undo_file"
	ActUndoAll           ActionID = "review.undo_all"
	ActRedo              ActionID = "review.redo"
	ActChooseScope       ActionID = "review.scope"
	ActShowCheckpoint    ActionID = "checkpoint.show"
	ActRestoreCheckpoint ActionID = "checkpoint.restore"
	ActOpenShare         ActionID = "share.open"
	ActBrowseShare       ActionID = "share.browse"
	ActTrust             ActionID = "project.trust"
	ActDistrust          ActionID = "project.distrust"
	ActRevokeConsent     ActionID = "project.revoke_consent"
	ActAddHost           ActionID = "host.add"
	ActRemoveHost        ActionID = "host.remove"
)

// ActParams are the parameters of [ViewAct].
type ActParams struct {
	Action ActionID `json:"action"`
	// Subject is what the user ran the action on: a row, a page or a file. The action asks the user for anything that is missing.
	Subject Subject `json:"subject,omitzero"`
	// Current is the session that the user dealt with last. A picker lists it first.
	Current Subject `json:"current,omitzero"`
	// Folders are the window's folders. A picker offers those that have no session yet.
	Folders []string `json:"folders,omitempty"`
	// Args are the words that the user typed after the command. Each answers one of the action's questions in advance.
	Args []string `json:"args,omitempty"`
	// Remarks are the places or words to send to an agent. For [ActSendProblems] there is one: the file, with the selected lines if any.
	Remarks []Remark `json:"remarks,omitempty"`
	// Stay keeps the keyboard focus where it is after the remarks are typed. Otherwise the focus goes to the
	// agent's pane.
	Stay bool `json:"stay,omitzero"`
	// Diagnostics are all the problems of the file in Remarks, for [ActSendProblems].
	Diagnostics []FileProblem `json:"diagnostics,omitempty"`
	// Diff is the review's diff that the cursor is in. A keep or an undo acts on it.
	Diff *ShownDiff `json:"diff,omitempty"`
	// Shown has the ids of the requests that were on the screen when the user began the command.
	Shown []string `json:"shown,omitempty"`
	// Changed maps a request's id to the text of its proposal, if the user has changed that text. Lines end
	// in LF.
	Changed map[string]string `json:"changed,omitempty"`
	// LostRequestAt is when the client last lost the daemon while it showed a request, in Unix milliseconds.
	LostRequestAt int64 `json:"lost_request_at,omitzero"`
}

// A FileProblem is a diagnostic as an editor has it. Lines count from 1, and the severity is LSP's: 1 is an error, 4 a hint.
type FileProblem struct {
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Severity  int    `json:"severity"`
	Message   string `json:"message"`
}

// A Step is one thing that an action has the client do. Exactly one of its fields is set.
type Step struct {
	Ask *Question `json:"ask,omitempty"`
	// Progress says what the action is waiting for. It holds until the next step, or the action's end.
	Progress string  `json:"progress,omitempty"`
	Notice   *Notice `json:"notice,omitempty"`
	// Copy is text for the clipboard.
	Copy string `json:"copy,omitempty"`
	// Select makes a session the one that the views follow.
	Select *Session `json:"select,omitempty"`

	ShowSession *SessionToShow `json:"show_session,omitempty"`
	ShowPane    *PaneToShow    `json:"show_pane,omitempty"`
	ShowBrowser *Session       `json:"show_browser,omitempty"`
	ShowPage    *PageToShow    `json:"show_page,omitempty"`
	ShowChanges *ChangesToShow `json:"show_changes,omitempty"`
	ShowShare   *Shown         `json:"show_share,omitempty"`
	ShowErrors  *ErrorsToShow  `json:"show_errors,omitempty"`

	ShowProposal *ProposalToShow `json:"show_proposal,omitempty"`
	// CloseProposal is the id of a request that the user has answered. Its proposal closes, even if it was changed.
	CloseProposal string `json:"close_proposal,omitempty"`
}

// A QuestionKind says how a [Question] is answered.
type QuestionKind string

// The kinds of question.
const (
	// AskPick is answered with the ID of one of the options.
	AskPick QuestionKind = "pick"
	// AskPickMany is answered with the IDs of one or more of the options, separated by commas.
	AskPickMany QuestionKind = "pick_many"
	// AskInput is answered with a line of text.
	AskInput QuestionKind = "input"
	// AskSecret is like AskInput, but the text is neither shown nor remembered.
	AskSecret QuestionKind = "secret"
	// AskFile, AskFiles and AskFolder are answered with absolute paths, one on each line. Value is the folder to start in.
	AskFile   QuestionKind = "file"
	AskFiles  QuestionKind = "files"
	AskFolder QuestionKind = "folder"
	// AskConfirm is answered with the ID of one of the options. The client adds a way to cancel.
	AskConfirm QuestionKind = "confirm"
)

// A Question waits for a [Reply].
type Question struct {
	ID   int64        `json:"id"`
	Kind QuestionKind `json:"kind"`
	// Topic says what the options are, such as "session", for a picker that shows kinds differently.
	Topic string `json:"topic,omitempty"`
	Title string `json:"title"`
	// Detail has the lines to read before answering: what a confirmation would do, or why the last input was refused.
	Detail  string `json:"detail,omitempty"`
	Options []Row  `json:"options,omitempty"`
	// Value is the text that an input starts with, or the id of the option that a list starts on.
	// Example is what an empty input shows.
	Value   string `json:"value,omitempty"`
	Example string `json:"example,omitempty"`
	// Risky says that confirming may lose work, so cancelling should be the first choice.
	Risky bool `json:"risky,omitzero"`
}

// A Reply is the user's answer to a [Question]. Cancelling ends the action without an error.
type Reply struct {
	Question int64  `json:"question"`
	Value    string `json:"value,omitempty"`
	Cancel   bool   `json:"cancel,omitzero"`
}

// A Notice is a message for the user. It never takes the keyboard.
type Notice struct {
	// Text may have several lines.
	Text    string `json:"text"`
	Warning bool   `json:"warning,omitzero"`
	// Brief marks a confirmation that needs no more than a moment in a status line.
	Brief  bool    `json:"brief,omitzero"`
	Offers []Offer `json:"offers,omitempty"`
}

// An Offer is a button on a notice.
type Offer struct {
	Label   string   `json:"label"`
	Action  ActionID `json:"action"`
	Subject Subject  `json:"subject,omitzero"`
}

// A SessionToShow is a session whose folder the user wants to work in.
type SessionToShow struct {
	Session Session `json:"session"`
	// Target is the ssh destination of the session's host. It is empty for this machine.
	Target string `json:"target,omitempty"`
	// Tabs are what the session has now.
	Tabs []Tab `json:"tabs"`
	// NewSession says that the session has just been made or restored, and that the user has not asked for its folder.
	NewSession bool `json:"new_session,omitzero"`
}

// A PaneToShow is a pane that gets the keyboard.
type PaneToShow struct {
	Session Session `json:"session"`
	Pane    Pane    `json:"pane"`
	// NewSession asks a client that has a place for each session, such as a tab page, to show the pane there.
	// It is set for a session that has just been made, and by "next".
	NewSession bool `json:"new_session,omitzero"`
}

// A PageToShow is a read-only page, whose text comes from [ViewPage].
type PageToShow struct {
	// ID distinguishes the page from others with the same title.
	ID      string  `json:"id"`
	Title   string  `json:"title"`
	Subject Subject `json:"subject"`
}

// A ProposalToShow is an edit or a plan that waits for the user's approval. It never touches a file on disk.
type ProposalToShow struct {
	Request string `json:"request"`
	// Title says whose proposal it is.
	Title string `json:"title"`
	// Files have texts whose only control characters are LF and tab.
	Files []FileEdit `json:"files"`
	// Plan says that the only file is a plan, which is shown alone and not as a diff.
	Plan bool `json:"plan,omitzero"`
	// Editable lets the user change the new text of the only file. [ActParams.Changed] carries the result.
	Editable bool `json:"editable,omitzero"`
}

// ChangesToShow are diffs to open.
type ChangesToShow struct {
	Session Session `json:"session"`
	// Base is the commit that the files are compared with.
	Base  string        `json:"base"`
	Files []ChangedFile `json:"files"`
	// Scope selects the old side of each diff, which comes from [ReviewText].
	Scope ReviewScope `json:"scope,omitempty"`
	// ScopeName names the scope for the user, as in "turn 2". The whole session has none.
	ScopeName string `json:"scope_name,omitempty"`
	// Start says that a review begins, so the list of changes should come into view too.
	Start bool `json:"start,omitzero"`
	// All asks for the files together, in one editor. Otherwise there is at most one file.
	All bool `json:"all,omitzero"`
	// Comment is the comment to go to.
	Comment *Comment `json:"comment,omitempty"`
}

// ErrorsToShow are a run's errors, for the editor's list of problems.
type ErrorsToShow struct {
	Title string `json:"title"`
	Run   Run    `json:"run"`
	// Errors have absolute paths. An error from another host has no File, and its message names the place
	// instead.
	Errors []Location `json:"errors"`
	// Reveal asks for the list to be opened.
	Reveal bool `json:"reveal,omitzero"`
}
