package compiler

import "context"

// TargetReports says what became of each component in each host.
type TargetReports []struct{}

func (c *compilation) emitTargets(context.Context, *Result) {}
