package config

import (
	"time"

	"golang.org/x/sys/windows"
)

// processorTime returns how much this process has used.
func processorTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // fails only for a bad handle
	return duration(kernel) + duration(user)
}

func duration(t windows.Filetime) time.Duration {
	const tick = 100 * time.Nanosecond
	return (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)) * tick
}
