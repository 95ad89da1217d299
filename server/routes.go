package server

import (
	"thole/internal/api"
	"thole/session/worktree"
)

// routeTable lists everything that a client can call. The columns are the method, the [rule] for
// agents, the [hostRouting], and the operation. The types and their values are in route.go.
func (s *server) routeTable() []route {
	return []route{
		// The daemon
		row(api.DaemonStatus, free, oneHost, s.status),
		row(api.DaemonStop, userOnly, oneHost, s.stopDaemon),
		row(api.DaemonRestart, userOnly, oneHost, s.restartDaemon),
		row(api.Events, free, oneHost, s.streamEvents),
		row(api.InstallCheck, userOnly, oneHost, doNothing),

		// Sessions
		row(api.SessionList, free, allHostsListed, s.lifecycle.List),
		row(api.SessionStandings, free, allHostsListed, s.standings.List),
		row(api.SessionOpen, free, oneHost, s.openSession),
		row(api.SessionAt, userOnly, oneHost, s.sessions.Locate),
		row(api.SessionInfo, free, oneHost, s.info),
		row(api.SessionRename, control, oneHost, s.sessions.Rename),
		row(api.SessionShare, free, oneHost, s.shares.Share),
		row(api.ShareList, free, oneHost, s.shares.List),
		row(api.ShareAddress, userOnly, oneHost, s.shares.Address),

		// Worktrees
		row(api.SessionNew, control, hostInName, s.newSession),
		row(api.SessionBases, userOnly, oneHost, s.lifecycle.Bases),
		row(api.SessionReady, free, oneHost, s.lifecycle.Ready),
		row(api.SessionMended, free, oneHost, s.lifecycle.Mended),
		row(api.SessionSetup, control.needsTrust().needsFolder(), oneHost, s.lifecycle.Setup),
		row(api.SessionSetupLog, free, oneHost, onSession(s.lifecycle.SetupLog)),
		row(api.ProjectInit, userOnly.needsFolder(), oneHost, s.lifecycle.Init),
		row(api.SessionCloseCheck, free, oneHost, s.lifecycle.CloseCheck),
		row(api.SessionClose, control, oneHost, s.lifecycle.CloseSession),
		row(api.SessionClosed, free, hostInName, s.lifecycle.Closed),
		row(api.SessionRestore, control, hostInName, s.lifecycle.Restore),
		row(api.SessionResume, userOnly, oneHost, s.lifecycle.Resume),
		row(api.SessionResumeAll, userOnly, oneHost, s.lifecycle.ResumeAll),
		row(api.TrashEmpty, userOnly, hostInName, s.emptyTrash),
		row(api.WorktreeList, free, oneHost, s.lifecycle.Unopened),

		// Syncing and landing. Land itself asks the user each time that an agent calls it.
		row(api.SessionSync, control.needsFolder(), oneHost, s.landings.Sync),
		row(api.SessionLandPreview, free.needsFolder(), oneHost, s.landings.Preview),
		row(api.SessionLand, free.needsTrust().needsFolder(), oneHost, s.landings.Land),
		row(api.SessionLandHandOver, userOnly.needsFolder(), oneHost, s.landings.HandOver),

		// Reviews. The methods that return a file's text are for the user only, because the file may be secret.
		row(api.SessionChanges, free, oneHost, onSession(s.lifecycle.Changes)),
		row(api.SessionFileText, userOnly, oneHost, worktree.FileText),
		row(api.SessionBaseText, userOnly, oneHost, worktree.BaseText),
		row(api.ReviewChanges, userOnly, oneHost, s.reviews.Changes),
		row(api.ReviewText, userOnly, oneHost, s.reviews.Text),
		row(api.ReviewKeep, userOnly, oneHost, s.reviews.Keep),
		row(api.ReviewUndo, userOnly, oneHost, s.reviews.Undo),
		row(api.ReviewRedo, userOnly, oneHost, s.reviews.Redo),
		row(api.CheckpointList, userOnly, oneHost, s.checkpoints.List),
		row(api.CheckpointDiff, userOnly.needsFolder(), oneHost, s.checkpoints.Diff),
		row(api.CheckpointSave, userOnly.needsFolder(), oneHost, s.checkpoints.Save),
		row(api.CheckpointRestore, userOnly.needsFolder(), oneHost, s.checkpoints.Restore),
		row(api.CommentList, userOnly, oneHost, s.reviews.ListComments),
		row(api.CommentPut, userOnly, oneHost, s.reviews.PutComments),
		row(api.CommentDelete, userOnly, oneHost, s.comments.Delete),

		// Panes
		row(api.PaneList, free, allHostsListed, s.panes.List),
		row(api.PaneNew, terminals.needsFolder(), oneHost, s.lifecycle.NewPane),
		row(api.PaneAttach, terminals, oneHost, s.paneToAttach),
		row(api.PaneSend, terminals, oneHost, s.panes.Send),
		row(api.PaneSendKey, terminals, oneHost, s.panes.SendKey),
		row(api.PaneCapture, terminals, oneHost, withoutCall(s.panes.Capture)),
		row(api.PanePreview, userOnly, oneHost, s.panes.Preview),
		row(api.PaneWait, terminals, oneHost, withoutCall(s.panes.WaitFor)),
		row(api.PaneKill, terminals, oneHost, s.panes.KillPane),
		row(api.PaneNotify, free, oneHost, s.notify),
		row(api.PaneSeen, userOnly, oneHost, withoutCall(s.panes.Seen)),

		// Plain terminals. An agent may learn the detach key, but may not switch a terminal to another pane.
		row(api.PaneOfSession, terminals, oneHost, s.paneOfSession),
		row(api.PaneNext, userOnly, oneHost, s.views.Next),
		row(api.TerminalOpen, sessionless, oneHost, s.openTerminal),
		row(api.TerminalCalls, userOnly, oneHost, s.views.Calls),

		// Agents
		row(api.AgentList, userOnly, oneHost, s.listAgents),
		row(api.AgentInstall, userOnly, oneHost, s.installAgent),
		row(api.AgentStart, userOnly.needsFolder(), oneHost, s.agents.Start),
		row(api.AgentTell, userOnly, oneHost, s.tellAgent),
		row(api.AgentSeen, userOnly, oneHost, s.agents.Seen),
		row(api.AgentReport, sessionless, oneHost, s.agents.Report),
		row(api.AgentHook, sessionless, oneHost, s.hooks.Handle),
		row(api.AgentRelease, sessionless, oneHost, s.agents.Release),
		row(api.AgentAwaitTools, sessionless, oneHost, s.agents.AwaitTools),

		// Pull requests
		row(api.PullOpen, userOnly, oneHost, s.pulls.Open),
		row(api.PullStatus, userOnly, oneHost, s.pulls.Status),
		row(api.PullFeedback, userOnly, oneHost, s.pulls.Feedback),
		row(api.PullStart, userOnly, hostInName, s.pulls.Start),

		// Messages that wait for agents
		row(api.MessageList, userOnly, oneHost, s.inbox.List),
		row(api.MessageEdit, userOnly, oneHost, s.inbox.Edit),
		row(api.MessageHold, userOnly, oneHost, s.inbox.Hold),
		row(api.MessageSend, userOnly, oneHost, s.inbox.Send),
		row(api.MessageRemove, userOnly, oneHost, s.inbox.Remove),

		// Approvals and trust
		row(api.ApprovalList, userOnly, allHostsListed, s.approvals.List),
		row(api.ApprovalWatch, userOnly, allHostsRequests, s.approvals.Watch),
		row(api.ApprovalShow, userOnly, hostInID, s.approvals.Show),
		row(api.ApprovalAnswer, userOnly, hostInID, s.approvals.Answer),
		row(api.ConsentList, free, oneHost, s.approvals.Consents),
		row(api.ConsentGrant, userOnly, oneHost, s.approvals.Grant),
		row(api.ConsentRevoke, userOnly, oneHost, s.approvals.Revoke),
		row(api.TrustList, free, oneHost, s.listTrust),
		row(api.TrustSteps, userOnly, hostInProject, s.trust.Steps),
		row(api.TrustSet, userOnly, hostInProject, s.setTrust),

		// Dev servers
		row(api.ServerList, free, oneHost, s.devServers.List),
		row(api.ServerLogs, free, oneHost, s.devServers.Logs),
		row(api.ServerStart, control.needsTrust().needsFolder(), oneHost, s.devServers.Start),
		row(api.ServerRestart, control.needsTrust().needsFolder(), oneHost, s.devServers.Restart),
		row(api.ServerStop, control, oneHost, s.devServers.Stop),

		// Tasks. Run checks trust itself, so that a refusal is recorded. Cancel asks the user only about another caller's run.
		row(api.TaskList, free.needsFolder(), oneHost, s.tasks.List),
		row(api.TaskInfo, free.needsFolder(), oneHost, s.tasks.Info),
		row(api.TaskRun, free.needsFolder(), oneHost, s.tasks.Run),
		row(api.RunCancel, free, oneHost, s.tasks.Cancel),
		row(api.RunFollow, free, oneHost, s.tasks.Follow),
		row(api.RunInput, free, oneHost, s.tasks.Input),
		row(api.RunList, free, oneHost, s.tasks.Runs),
		row(api.RunOutput, free, oneHost, s.tasks.Output),
		row(api.RunDiagnose, terminals, oneHost, s.tasks.Diagnose),

		// Editors
		row(api.EditorRead, free, oneHost, s.windows.Read),
		row(api.EditorDiagnostics, free, oneHost, s.windows.Diagnostics),
		row(api.EditorLookup, free, oneHost, s.windows.Lookup),
		row(api.WindowFocus, userOnly, oneHost, s.focusWindow),

		// Dashboards
		row(api.OverviewWatch, userOnly, allHostsOverview, s.overview.Watch),
		row(api.OverviewFollow, userOnly, oneHost, s.overview.Follow),
		row(api.OverviewRefresh, userOnly, allHostsRefresh, s.overview.Refresh),
		row(api.ViewWatch, userOnly, oneHost, s.views.Watch),
		row(api.ViewPage, userOnly, oneHost, s.views.Page),
		row(api.ViewAct, userOnly, oneHost, s.views.Act),
		row(api.ViewReply, userOnly, oneHost, s.views.Reply),
		row(api.ViewComplete, userOnly, oneHost, s.views.Complete),

		// The browser
		row(api.BrowserNavigate, browsing, oneHost, s.browser.Navigate),
		row(api.BrowserBack, browsing, oneHost, s.browser.Back),
		row(api.BrowserForward, browsing, oneHost, s.browser.Forward),
		row(api.BrowserReload, browsing, oneHost, s.browser.Reload),
		row(api.BrowserClose, browsing, oneHost, s.browser.Shut),
		row(api.BrowserSnapshot, browsing, oneHost, s.browser.Snapshot),
		row(api.BrowserScreenshot, browsing, oneHost, s.browser.Screenshot),
		row(api.BrowserClick, browsing, oneHost, s.browser.Click),
		row(api.BrowserHover, browsing, oneHost, s.browser.Hover),
		row(api.BrowserType, browsing, oneHost, s.browser.Type),
		row(api.BrowserSelect, browsing, oneHost, s.browser.Select),
		row(api.BrowserUpload, browsing, oneHost, s.browser.Upload),
		row(api.BrowserPress, browsing, oneHost, s.browser.Press),
		row(api.BrowserScroll, browsing, oneHost, s.browser.Scroll),
		row(api.BrowserDrag, browsing, oneHost, s.browser.Drag),
		row(api.BrowserDialog, browsing, oneHost, s.browser.Dialog),
		row(api.BrowserTabs, browsing, oneHost, s.browser.Tabs),
		row(api.BrowserResize, browsing, oneHost, s.browser.Resize),
		row(api.BrowserWaitFor, browsing, oneHost, s.browser.WaitFor),
		row(api.BrowserConsole, browsing, oneHost, s.browser.Console),
		row(api.BrowserNetworkFailures, browsing, oneHost, s.browser.NetworkFailures),
		row(api.BrowserRequests, browsing, oneHost, s.browser.Requests),
		row(api.BrowserEmulate, browsing, oneHost, s.browser.Emulate),
		row(api.BrowserStyles, browsing, oneHost, s.browser.Styles),
		row(api.BrowserEvaluate, evaluating, oneHost, s.browser.Evaluate),
		row(api.BrowserFake, evaluating, oneHost, s.browser.Fake),
		row(api.BrowserReset, userOnly, oneHost, s.browser.Reset),
		row(api.LoginShare, userOnly, oneHost, s.browser.ShareLogin),
		row(api.LoginUnshare, userOnly, oneHost, s.browser.UnshareLogin),
		row(api.LoginStatus, userOnly, oneHost, s.browser.SharedLogin),

		// The browser's page, as an editor shows it
		row(api.BrowserFrame, userOnly, oneHost, s.browser.Frame),
		row(api.BrowserFollow, userOnly, oneHost, s.browser.Follow),
		row(api.BrowserInput, userOnly, oneHost, s.browser.Input),
		row(api.BrowserCopied, userOnly, oneHost, s.browser.Copied),
		row(api.BrowserQuestion, userOnly, oneHost, s.browser.Question),
		row(api.BrowserAnswer, userOnly, oneHost, s.browser.Answer),
		row(api.BrowserPick, userOnly, oneHost, s.browser.Pick),

		// Other hosts
		row(api.HostList, userOnly, oneHost, s.hosts.List),
		row(api.HostAdd, userOnly, oneHost, s.hosts.Add),
		row(api.HostRemove, userOnly, oneHost, s.hosts.Remove),
	}
}
