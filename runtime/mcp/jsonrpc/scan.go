package jsonrpc

import "bytes"

// MaxDepth is how deeply a message may nest.
const MaxDepth = 1000

// The functions here find where values end without checking what is inside,
// which lets them cross a long string at the speed of memory. They are safe on
// any bytes, and right on valid JSON.

// eachPart calls take at each element or member of a container. Take returns
// what follows that part, or nil if it is malformed.
func eachPart(data []byte, opening, closing byte, take func(part []byte) (rest []byte)) bool {
	data = skipSpace(data)
	if len(data) == 0 || data[0] != opening {
		return false
	}
	if data = skipSpace(data[1:]); len(data) > 0 && data[0] == closing {
		return true
	}
	for {
		data = skipSpace(take(data))
		if len(data) == 0 || data[0] != ',' {
			return len(data) > 0 && data[0] == closing
		}
		data = skipSpace(data[1:])
	}
}

// cutValue splits data after its first value. Both results are empty if that
// value does not end, or nests too deeply.
func cutValue(data []byte) (value, rest []byte) {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			if i = closingQuote(data, i); i < 0 {
				return nil, nil
			}
		case '{', '[':
			if depth++; depth > MaxDepth {
				return nil, nil
			}
			continue
		case '}', ']':
			if depth == 0 {
				return data[:i:i], data[i:]
			}
			depth--
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return data[:i:i], data[i:]
			}
		default:
			continue
		}
		if depth == 0 {
			return data[: i+1 : i+1], data[i+1:]
		}
	}
	return nil, nil
}

// closingQuote returns the index of the quote that ends the string opened at
// start, or -1.
func closingQuote(data []byte, start int) int {
	for end := start; ; {
		next := bytes.IndexByte(data[end+1:], '"')
		if next < 0 {
			return -1
		}
		end += next + 1
		backslashes := 0
		for data[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}

func skipSpace(data []byte) []byte {
	for len(data) > 0 && (data[0] == ' ' || data[0] == '\t' || data[0] == '\r' || data[0] == '\n') {
		data = data[1:]
	}
	return data
}
