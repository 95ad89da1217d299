package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/text"
	"thole/internal/wake"
)

const (
	// maxLine is the most bytes of a question or a message that a row shows. Only the first maxMasked bytes are masked
	// and considered for it.
	maxLine   = 256
	maxMasked = 8 << 10
	// transcriptTail is how much of a transcript's end is searched for the usage.
	transcriptTail = 512 << 10
	// transcriptLag is how long after a hook the transcript is read again. An agent may write it after the hook has run.
	transcriptLag = time.Second
)

// line makes one line of what an agent wrote in a session, with secret values masked.
func (r *Roster) line(id api.SessionID, said string) string {
	session, open := r.Sessions.Get(id)
	if said == "" || !open { // Without the session, nothing says which values are secret.
		return ""
	}
	masked := r.Masker(session).Part(text.Head(said, maxMasked), false, len(said) > maxMasked)
	return text.Shorten(text.Line(strings.Join(strings.Fields(masked), " ")), maxLine)
}

// update changes an agent's presence in memory only. It does nothing if the agent has moved on to another conversation.
func (r *Roster) update(of presence, edit func(*presence)) {
	r.changing.Lock()
	defer r.changing.Unlock()
	was, known := r.find(func(p presence) bool { return p.ID == of.ID && p.Conversation == of.Conversation })
	if !known {
		return
	}
	p := was
	edit(&p)
	if p != was {
		r.put(p)
	}
	r.Panes.SetProgress(p.Pane, p.Progress)
}

// followUsage reads an agent's usage from its transcript, without holding up the hook.
func (r *Roster) followUsage(of presence, transcript string) {
	read := func() {
		if usage := readUsage(transcript); usage != (api.Usage{}) {
			r.update(of, func(p *presence) { p.Progress.Usage = usage })
		}
	}
	r.watchers.Go(func() {
		read()
		if wake.Sleep(r.ctx, transcriptLag) {
			read()
		}
	})
}

// readUsage returns the last usage in a transcript. It is zero if the file cannot be read or has none.
func readUsage(path string) api.Usage {
	file, err := files.Open(path)
	if err != nil {
		return api.Usage{}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return api.Usage{}
	}
	tail := make([]byte, min(info.Size(), transcriptTail))
	n, _ := file.ReadAt(tail, info.Size()-int64(len(tail))) // What was read is still searched.
	for _, line := range slices.Backward(bytes.Split(tail[:n], []byte("\n"))) {
		if usage := usageIn(line); usage.ContextTokens > 0 {
			return usage
		}
	}
	return api.Usage{}
}

// usageIn reads one line of a transcript of Claude Code, Codex or Gemini CLI.
func usageIn(line []byte) api.Usage {
	var entry struct {
		// Claude Code sets these. A side chain is a subagent's conversation.
		IsSidechain bool
		Message     struct {
			Usage struct {
				Input   int `json:"input_tokens"`
				Written int `json:"cache_creation_input_tokens"`
				Read    int `json:"cache_read_input_tokens"`
				Output  int `json:"output_tokens"`
			}
		}
		// Codex sets this.
		Payload struct {
			Info struct {
				Last struct {
					Total int `json:"total_tokens"`
				} `json:"last_token_usage"`
				Window int `json:"model_context_window"`
			}
		}
		// Gemini CLI sets this.
		Tokens struct{ Total int }
	}
	_ = json.Unmarshal(line, &entry) // A line that is cut or of another kind has no usage.
	if entry.IsSidechain {
		return api.Usage{}
	}
	claude, codex := entry.Message.Usage, entry.Payload.Info
	return api.Usage{
		ContextTokens: cmp.Or(claude.Input+claude.Written+claude.Read+claude.Output, codex.Last.Total, entry.Tokens.Total),
		ContextWindow: codex.Window,
	}
}
