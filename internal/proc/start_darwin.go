package proc

import "time"

// StartTime returns when the process started.
func (p Process) StartTime() time.Time { return time.Unix(0, int64(p.Started)) }
