package view

import (
	"context"

	"thole/internal/api"
)

// An action is one entry of the table below.
type action struct {
	// title is the action's line in a palette. An action without a title is run only from a row or a notice.
	title string
	run   func(*dialog)
	// complete lists the values of the first argument.
	complete func(state) []string
}

var actions = map[api.ActionID]action{
	api.ActApprove:         {title: "Approve permission", run: answerWith(approve)},
	api.ActDeny:            {title: "Deny permission", run: answerWith(deny)},
	api.ActAlways:          {title: "Always for this project", run: answerWith(always)},
	api.ActReviewRequest:   {title: "Review waiting request", run: reviewRequest},
	api.ActRequestDetails:  {title: "Show permission details", run: showRequestDetails},
	api.ActAnswer:          {title: "Answer agent's question…", run: answerAQuestion},
	api.ActRequestTerminal: {title: "Go to request's terminal", run: goToPrompt},
	api.ActNext:            {title: "Go to next pane that needs me", run: goToNext},

	api.ActNewSession:     {title: "New session…", run: newSession},
	api.ActOpenSession:    {title: "Open session's folder", run: openSession, complete: sessionNames},
	api.ActRenameSession:  {title: "Rename session…", run: renameSession},
	api.ActSetUp:          {title: "Run session's setup", run: setUpSession, complete: sessionNames},
	api.ActSetupLog:       {run: showSetupLog},
	api.ActCloseSession:   {title: "Close session…", run: closeSession, complete: sessionNames},
	api.ActRestoreSession: {title: "Restore session…", run: restoreSession},
	api.ActResumeSession:  {title: "Resume session's agents", run: resumeSession, complete: sessionNames},

	api.ActSync:            {title: "Sync session", run: syncSession, complete: sessionNames},
	api.ActLand:            {title: "Land session…", run: landSession, complete: sessionNames},
	api.ActSendFailedCheck: {title: "Send failed check to agent", run: sendFailedCheck},
	api.ActOpenPull:        {title: "Open pull request…", run: openPull, complete: sessionNames},
	api.ActShowPull:        {title: "Show pull request", run: showPull, complete: sessionNames},
	api.ActPullFeedback:    {title: "Send pull request's feedback to agent", run: sendPullFeedback, complete: sessionNames},
	api.ActFromPull:        {title: "Start session from pull request…", run: startFromForge(false)},
	api.ActFromIssue:       {title: "Start session from issue…", run: startFromForge(true)},

	api.ActStartAgent:     {title: "Start agent…", run: startAgent},
	api.ActInstallMCP:     {title: "Install agent MCP server…", run: install(api.PartMCP, false)},
	api.ActInstallHooks:   {title: "Install agent hooks…", run: install(api.PartHooks, false)},
	api.ActUninstallMCP:   {title: "Uninstall agent MCP server…", run: install(api.PartMCP, true)},
	api.ActUninstallHooks: {title: "Uninstall agent hooks…", run: install(api.PartHooks, true)},

	api.ActNewPane:      {title: "Start shell in session", run: newPane},
	api.ActOpenPane:     {title: "Open pane", run: openPane, complete: paneIDs},
	api.ActEndPane:      {title: "End pane…", run: endPane, complete: paneIDs},
	api.ActOpenBrowser:  {title: "Open browser", run: openBrowser},
	api.ActAnswerPage:   {run: answerPage},
	api.ActCloseBrowser: {run: closeBrowser},
	api.ActShareLogin:   {title: "Share browser login with new sessions…", run: shareLogin, complete: sessionNames},
	api.ActResetBrowser: {title: "End browser's fakes and emulation", run: resetBrowser, complete: sessionNames},

	api.ActStartServer:   {title: "Start server", run: startServer(api.ServerStart, "Server to start")},
	api.ActRestartServer: {title: "Restart server", run: startServer(api.ServerRestart, "Server to restart")},
	api.ActStopServer:    {title: "Stop server", run: stopServer},
	api.ActServerLog:     {title: "Show server log", run: showServerLog},
	api.ActServerPane:    {title: "Open server's terminal", run: openServerPane},

	api.ActRunTask:     {title: "Run task…", run: runTask},
	api.ActShowRun:     {title: "Show run's output", run: showRun},
	api.ActRunErrors:   {run: showRunErrors},
	api.ActDiagnoseRun: {title: "Diagnose run", run: diagnoseRun},
	api.ActCancelRun:   {title: "Cancel run", run: cancelRun},
	api.ActOlderRuns:   {run: showOlderRuns},

	api.ActSendReference: {title: "Send selection to agent", run: send(api.TellReference)},
	api.ActSendProblems:  {title: "Send problems to agent", run: sendProblems},
	api.ActSendText:      {run: send(api.TellText)},
	api.ActSendPrompt:    {run: sendPrompt},
	api.ActEditMessage:   {title: "Edit waiting message…", run: editMessage},
	api.ActSendMessage:   {title: "Send waiting message now", run: sendMessage},
	api.ActRemoveMessage: {title: "Remove waiting message…", run: removeMessage},

	api.ActReview:         {title: "Review changes", run: startReview, complete: sessionNames},
	api.ActOpenChange:     {run: openChange},
	api.ActOpenAllChanges: {title: "Open all changes", run: openAllChanges},
	api.ActSendReview:     {title: "Send review", run: sendReview},
	api.ActDiscardReview:  {title: "Discard review…", run: discardReview},
	api.ActDeleteComment:  {run: deleteComment},

	api.ActKeepHunk:          {title: "Keep hunk", run: keepChanges(oneHunk)},
	api.ActKeepFile:          {title: "Keep file", run: keepChanges(oneFile)},
	api.ActKeepAll:           {title: "Keep all changes", run: keepChanges(everything)},
	api.ActUndoHunk:          {title: "Undo hunk", run: undoChanges(oneHunk)},
	api.ActUndoFile:          {title: "Undo file", run: undoChanges(oneFile)},
	api.ActUndoAll:           {title: "Undo all changes…", run: undoChanges(everything)},
	api.ActRedo:              {title: "Redo what was undone", run: redoChanges},
	api.ActChooseScope:       {title: "Choose changes to review…", run: chooseScope},
	api.ActShowCheckpoint:    {title: "Show checkpoint…", run: showCheckpoint},
	api.ActRestoreCheckpoint: {title: "Restore checkpoint…", run: restoreCheckpoint},

	api.ActOpenShare:     {title: "Open shared file", run: openShare},
	api.ActBrowseShare:   {title: "Open shared page in browser", run: browseShare},
	api.ActTrust:         {title: "Trust project…", run: trustProject},
	api.ActDistrust:      {title: "Stop trusting project", run: distrustProject},
	api.ActRevokeConsent: {title: "Show and revoke consent…", run: revokeConsent},
	api.ActAddHost:       {title: "Add host…", run: addHost},
	api.ActRemoveHost:    {title: "Remove host…", run: removeHost, complete: hostNames},
}

// Titles returns each action's line in a palette, for the editors' generated files.
func Titles() map[api.ActionID]string {
	titles := map[api.ActionID]string{}
	for id, a := range actions {
		if a.title != "" {
			titles[id] = a.title
		}
	}
	return titles
}

// Act is [api.ViewAct].
func (v *Views) Act(ctx context.Context, c api.Call, p api.ActParams) (api.None, error) {
	a, ok := actions[p.Action]
	if !ok {
		return api.None{}, api.Errorf(api.CodeUsage, "there is no action %q; after an upgrade, run `thole daemon restart`", p.Action)
	}
	w, release, err := v.window(ctx, c.Caller)
	if err != nil {
		return api.None{}, err
	}
	defer release()
	d := &dialog{ctx: ctx, w: w, ActParams: p, stream: c.Stream}
	return api.None{}, d.perform(a.run)
}

// Complete is [api.ViewComplete].
func (v *Views) Complete(ctx context.Context, c api.Call, p api.ActParams) ([]string, error) {
	w, release, err := v.window(ctx, c.Caller)
	if err != nil {
		return nil, err
	}
	defer release()
	values := []string{}
	if complete := actions[p.Action].complete; complete != nil {
		values = append(values, complete(w.snapshot())...)
	}
	return values, nil
}
