package harness

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/frame"
)

// A Peer exchanges JSON-RPC messages with a program over its standard input and output.
type Peer struct {
	*Process
	framing frame.Framing

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan api.Message
	heard   []api.Message
	answers map[string]func(params json.RawMessage) any
}

// Connect starts the program. Its calls are answered with null unless [Peer.Handle] says otherwise.
func (h *Home) Connect(cmd *exec.Cmd, framing frame.Framing) *Peer {
	h.T.Helper()
	out, w, err := os.Pipe()
	Must(h.T, err)
	defer w.Close()
	cmd.Stdout = w
	p := &Peer{Process: h.Launch(cmd), framing: framing, waiting: map[string]chan api.Message{}, answers: map[string]func(json.RawMessage) any{}}
	go func() {
		defer out.Close()
		in := bufio.NewReaderSize(out, 64<<10)
		for {
			data, err := framing.Read(in, client.MaxReply)
			var m api.Message
			if err != nil || json.Unmarshal(data, &m) != nil {
				return
			}
			p.receive(m)
		}
	}()
	return p
}

func (p *Peer) receive(m api.Message) {
	p.mu.Lock()
	reply, answer := p.waiting[string(m.ID)], p.answers[m.Method]
	if m.Method != "" {
		p.heard = append(p.heard, m)
	} else {
		delete(p.waiting, string(m.ID))
	}
	p.mu.Unlock()
	switch {
	case m.IsCall():
		var result any
		if answer != nil {
			result = answer(m.Params)
		}
		p.send(map[string]any{"id": m.ID, "result": result})
	case m.Method == "" && reply != nil:
		reply <- m
	}
}

func (p *Peer) send(message map[string]any) {
	message["jsonrpc"] = "2.0"
	data, _ := json.Marshal(message)
	_, _ = p.Stdin.Write(p.framing.Wrap(data)) // If the program has exited, the next wait reports it.
}

// Handle makes answer handle the program's calls of a method.
func (p *Peer) Handle(method string, answer func(params json.RawMessage) any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answers[method] = answer
}

// Notify sends a notification.
func (p *Peer) Notify(method string, params any) {
	p.send(map[string]any{"method": method, "params": params})
}

// Begin sends a request, and returns its id and a function that waits for the response.
func (p *Peer) Begin(method string, params any) (id int, wait func() api.Message) {
	reply := make(chan api.Message, 1)
	p.mu.Lock()
	p.lastID++
	id = p.lastID
	p.waiting[strconv.Itoa(id)] = reply
	p.mu.Unlock()
	p.send(map[string]any{"id": id, "method": method, "params": params})
	return id, func() api.Message {
		p.t.Helper()
		select {
		case m := <-reply:
			return m
		case <-time.After(2 * Patience):
			p.t.Fatalf("%s was not answered: %s", method, p.stderr.String())
			return api.Message{}
		}
	}
}

// Request makes a request that has to succeed, and returns its result.
func (p *Peer) Request(method string, params any) string {
	p.t.Helper()
	_, wait := p.Begin(method, params)
	m := wait()
	if m.Error != nil {
		p.t.Fatalf("%s: %v", method, m.Error)
	}
	return string(m.Result)
}

// Heard returns the parameters of each notification or call of a method so far.
func (p *Peer) Heard(method string) (params []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.heard {
		if m.Method == method {
			params = append(params, string(m.Params))
		}
	}
	return params
}
