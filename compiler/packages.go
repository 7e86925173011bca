package compiler

import (
	"context"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
)

func (c *compilation) vendorPackages(context.Context, *ir.Bundle) diag.List { return nil }
