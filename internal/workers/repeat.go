package workers

import (
	"context"
	"time"
)

// RepeatPause keeps work that fails at once, again and again, from taking a whole processor.
const RepeatPause = 250 * time.Millisecond

// Repeat calls do until ctx ends, with a short pause after each call. It is for a stream that has to start again
// when it is cut off.
func Repeat(ctx context.Context, do func()) {
	for ctx.Err() == nil {
		do()
		select {
		case <-time.After(RepeatPause):
		case <-ctx.Done():
		}
	}
}
