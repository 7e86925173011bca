// Package secrets plants a secret in every place that can hold one, and searches
// all that bundlec prints and writes.
package secrets
