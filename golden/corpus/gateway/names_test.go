//go:build corpus && unix

// Package gateway checks the gateway against the names that OpenClaw gives.
package gateway

import (
	"encoding/json"
	"path/filepath"
	"testing"

	gt "github.com/bundlec/bundlec/golden/gateway/gatewaytest"
	"github.com/bundlec/bundlec/golden/harness"
)

func TestOpenClawsNames(t *testing.T) {
	var cases []struct {
		Case  string
		Tools []gt.Naming
	}
	file := filepath.Join(harness.CorpusSource(t), "..", "cases", "tool-names.json")
	if err := json.Unmarshal([]byte(harness.ReadFile(t, file)), &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%s has no cases: %v", file, err)
	}
	for _, c := range cases {
		t.Run(c.Case, func(t *testing.T) { gt.CheckNames(t, c.Tools) })
	}
}
