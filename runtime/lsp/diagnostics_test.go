package lsp

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// wantComplete is like want, and also fails if the answer says that it may be incomplete.
func (f fixture) wantComplete(tool, arguments string, pieces ...string) {
	f.t.Helper()
	if got := f.want(tool, arguments, pieces...); strings.Contains(got, "may be incomplete") {
		f.t.Error(got)
	}
}

func TestPushedAndPulledReportsAreMerged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tool = "diagnostics_compiling-pull"
		f := newFixture(t, mockServer(t, "compiling-pull"))
		f.wantComplete(tool, inFile, "1 diagnostic ", "is bad")

		f.write("a.x", "moved bad")
		f.write("b.x", "moved")
		f.wantComplete(tool, inFile, "2 diagnostics", "a.x:0:0: error: was moved", "a.x:0:6: warning: is bad")
		f.wantComplete(tool, `{"uri": "b.x"}`, "b.x:0:0: error: was moved") // This was pushed before the file was opened.

		f.write("a.x", "moved still") // The report is the same, so it is not pushed again.
		f.wantComplete(tool, inFile, "1 diagnostic ", "was moved")
		f.write("a.x", "fit")
		f.wantComplete(tool, inFile, "No diagnostics.")

		f.write("c.x", "moved") // No other open file is saved to start the compiler.
		f.wantComplete(tool, `{"uri": "c.x"}`, "c.x:0:0: error: was moved")
	})
}

func TestSaveThatAChangeCancelsIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tool = "diagnostics_compiling-pull"
		f := newFixture(t, mockServer(t, "compiling-pull"))
		f.wantComplete(tool, inFile, "is bad")
		f.write("a.x", "moved")
		f.wantComplete(tool, inFile, "was moved")
		time.Sleep(time.Minute)
		f.wantAfter(quietPeriod, tool, inFile, "was moved") // With no change, the compiler does not run again.

		// The save that is lost may be that of an earlier call, and two calls may depend on it.
		f.write("a.x", "fit")
		f.want("definition_compiling-pull", atStart, "2 results")
		time.Sleep(time.Minute)
		var calls sync.WaitGroup
		for range 2 {
			calls.Go(func() { f.wantComplete(tool, inFile, "No diagnostics.") })
		}
		calls.Wait()

		// Another call must not cancel the second save with a change of its own.
		f.write("a.x", "moved")
		calls.Go(func() { f.wantComplete(tool, inFile, "was moved") })
		synctest.Wait()
		f.write("b.x", "")
		f.want("document_symbols_compiling-pull", `{"uri": "b.x"}`, "2 symbols")
		calls.Wait()
	})
}

func TestServerThatDoesNotRepeatAReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const wait = time.Millisecond + slowWork + time.Millisecond + diagnosticsQuietPeriod + quietPeriod
		f := newFixture(t, mockServer(t, "terse"))
		f.write("b.x", "")
		f.wantComplete("diagnostics_terse", inFile, "is bad")
		f.write("b.x", "an edit elsewhere")
		f.wantAfter(wait, "diagnostics_terse", inFile, "is bad")
		f.write("a.x", "fit")
		f.wantComplete("diagnostics_terse", inFile, "No diagnostics.")
		f.write("a.x", "fit as before")
		f.wantAfter(wait, "diagnostics_terse", inFile, "No diagnostics.")
	})
}

func TestEarlierReportStandsAfterSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, mockServer(t, "only-problems"))
		f.wantComplete("diagnostics_only-problems", inFile, "is bad")
		f.write("a.x", "fit")
		f.want("diagnostics_only-problems", inFile, "No diagnostics.", "may be incomplete")
	})
}

func TestLateFirstReportIsNotTakenForTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newFixture(t, mockServer(t, "late")).wantComplete("diagnostics_late", inFile, "is bad")
	})
}

func TestCleanVerdictFromSilenceAloneSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, mockServer(t, "linter"))
		f.write("a.x", "fit")
		f.want("diagnostics_linter", inFile, "No diagnostics.\nThe server has no way to show")
	})
}

func TestFileThatAnotherCallClosesIsNotTakenForClean(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, mockServer(t, "terse"))
		f.write("b.x", "name")
		f.want("definition_terse", atStart, "2 results")
		var calls sync.WaitGroup
		calls.Go(func() { f.wantComplete("diagnostics_terse", inFile, "is bad") })
		synctest.Wait()
		f.want("workspace_symbols_terse", `{"query": "name"}`, "No symbols.")
		calls.Wait()
	})
}
