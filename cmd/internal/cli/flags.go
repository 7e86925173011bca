package cli

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/bundlec/bundlec/ir/tree"
)

// ChangeDir carries out -C.
func ChangeDir(dir string) error {
	if err := os.Chdir(dir); err != nil {
		return fmt.Errorf("cannot use the folder given by -C: %w", err)
	}
	return nil
}

// ExpectDigestFlag adds --expect-digest. The digest stays nil only if the flag
// is absent: no value, such as that of an unset variable, turns the guard off.
func ExpectDigestFlag(set *pflag.FlagSet, digest **tree.Sum) {
	set.Func("expect-digest", "refuse any artifact but the one with this `DIGEST`", func(arg string) error {
		parsed, err := tree.ParseSum(arg)
		*digest = &parsed
		return err
	})
}
