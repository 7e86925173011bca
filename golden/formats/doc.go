// Package formats tests how the real binary reads bundles that are past a limit.
package formats
