package config

import (
	"testing"
	"time"
)

// A loaded machine makes the evaluator wait, which must not count against it.
func TestWaitingIsNotProcessorTime(t *testing.T) {
	const wait = 200 * time.Millisecond
	before, start := processorTime(), time.Now()
	time.Sleep(wait)
	if used := processorTime() - before; used >= time.Since(start) {
		t.Errorf("waiting for %v counted as %v", wait, used)
	}
}
