package diag

import "testing"

func TestOffsetCountsCharactersAndKeepsTheLine(t *testing.T) {
	source := NewSource("b", "f", []byte("one\r\né x\r\nlast"))
	for _, test := range []struct {
		offset         int
		where, excerpt string
	}{{8, "b:f:2:3", "é x"}, {0, "b:f:1:1", "one"}, {99, "b:f:3:5", "last"}, {5, "b:f:2:1", "é x"}} {
		if pos := source.Offset(test.offset); pos.String() != test.where || pos.Excerpt != test.excerpt {
			t.Errorf("offset %d = %s %q, want %s %q", test.offset, pos, pos.Excerpt, test.where, test.excerpt)
		}
	}
}
