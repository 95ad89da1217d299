package hook

import (
	"context"
	"slices"
	"strings"
	"time"

	"thole/internal/files"
	"thole/session/agent"
	"thole/session/feedback"
)

// replyTime is the part of adviceLimit that is not spent waiting for a language server, so that the whole hook stays
// within a second and a half.
const replyTime = 250 * time.Millisecond

func feedbackAgent(instance agent.Instance, conversation string, m moment) feedback.Agent {
	return feedback.Agent{Session: instance.Session, ID: conversation + " " + m.subagent}
}

func leavingTimeToReply(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, _ := ctx.Deadline()
	return context.WithDeadline(ctx, deadline.Add(-replyTime))
}

func (h *Hooks) noteOldErrors(ctx context.Context, instance agent.Instance, conversation string, m moment) advice {
	ctx, cancel := leavingTimeToReply(ctx)
	defer cancel()
	h.Feedback.Before(ctx, feedbackAgent(instance, conversation, m), feedback.Edit{Call: m.call, Files: m.files})
	return advice{}
}

func (h *Hooks) findNewErrors(ctx context.Context, instance agent.Instance, conversation string, m moment) advice {
	ctx, cancel := leavingTimeToReply(ctx)
	defer cancel()
	h.Feedback.After(ctx, feedbackAgent(instance, conversation, m), feedback.Edit{Call: m.call, Files: m.files, Said: m.said})
	return advice{}
}

func (h *Hooks) warmServers(_ context.Context, instance agent.Instance, conversation string, m moment) advice {
	h.Feedback.Warm(feedbackAgent(instance, conversation, m), slices.DeleteFunc(m.files, func(path string) bool { return !files.Exists(path) }))
	return advice{}
}

func (h *Hooks) tellNewErrors(ctx context.Context, instance agent.Instance, conversation string, m moment) advice {
	return advice{context: h.Feedback.Take(ctx, feedbackAgent(instance, conversation, m))}
}

// mentioned guesses which files a tool has read. It also looks at the words of a shell command, such as cat.
func (in editInput) mentioned() []string {
	const maxWords = 20
	words := strings.FieldsFunc(in.Command, func(r rune) bool { return strings.ContainsRune(" \t\n'\";|&", r) })
	words = append(words[:min(len(words), maxWords)], in.File, in.FilePath, in.Path)
	return slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(word, ".") })
}
