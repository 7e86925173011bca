package npm

import (
	"fmt"
	"strings"
	"testing"
)

// If "a/a" were taken for a name, the key "a/a/a" could be reached by three paths, and the last key by billions.
func TestBunLockWithPathsForNamesIsRefused(t *testing.T) {
	var entries []string
	for depth := range 60 {
		entries = append(entries, fmt.Sprintf(`"a%s": ["a@1.0.0", "", {"optionalDependencies": {"a": "1", "a/a": "1"}}, ""]`, strings.Repeat("/a", depth)))
	}
	_, err := readBunLock([]byte(`{"packages": {`+strings.Join(entries, ",")+`}}`), packageJSON{Dependencies: map[string]string{"a": "1"}})
	if err == nil || !strings.Contains(err.Error(), `"a/a" is not the name of a package`) {
		t.Errorf("got %v", err)
	}
}
