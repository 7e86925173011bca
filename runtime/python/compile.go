package python

import (
	"context"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/bundlec/bundlec/ir/tree"
)

// compileBudget keeps a large tree from making its first start time out.
const compileBudget = 5 * time.Second

// Compile writes bytecode beside the sources among the files in dir. That only saves time,
// so a source that fails, or that there was no time for, is left for Python to compile at import.
func (in *Interpreter) Compile(ctx context.Context, dir string, files tree.Tree) {
	ctx, cancel := context.WithTimeout(ctx, compileBudget)
	defer cancel()
	shares := make([]strings.Builder, runtime.GOMAXPROCS(0))
	isNoModule := func(f tree.File) bool { return path.Ext(f.Path) != ".py" || strings.Contains(f.Path, "/tests/") }
	for i, f := range files.Without(isNoModule) {
		shares[i%len(shares)].WriteString(filepath.Join(dir, f.Path) + "\n")
	}
	var running sync.WaitGroup
	for i := range shares {
		if shares[i].Len() == 0 {
			break
		}
		// A hash ties bytecode to its source, whose time changes when it is restored.
		cmd := isolated(ctx, in.environ, in.Path, nil, "-X", "utf8", "-m", "compileall", "-qq", "--invalidation-mode", "checked-hash", "-i", "-")
		cmd.Stdin = strings.NewReader(shares[i].String())
		running.Go(func() { _ = cmd.Run() })
	}
	running.Wait()
}
