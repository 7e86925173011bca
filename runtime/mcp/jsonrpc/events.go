package jsonrpc

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"time"
)

// EventStream is the media type of server-sent events.
const EventStream = "text/event-stream"

// Event is one server-sent event.
type Event struct {
	Name string // "message" unless the stream gave another
	Data []byte
}

// EventReader reads the server-sent events that frame messages over HTTP.
type EventReader struct {
	// LastID and Retry say where and when to resume the stream if it breaks.
	LastID string
	Retry  time.Duration

	lines LineReader
}

// NewEventReader returns a reader of r's events.
func NewEventReader(r io.Reader) *EventReader {
	return &EventReader{lines: LineReader{r: bufio.NewReader(r)}}
}

// Next returns the next event that has data.
func (e *EventReader) Next() (Event, error) {
	event, id := Event{Name: "message"}, e.LastID
	for {
		line, err := e.lines.Next()
		if err != nil {
			return Event{}, err
		}
		if len(line) == 0 {
			e.LastID = id
			if len(event.Data) > 0 {
				return event, nil
			}
			event = Event{Name: "message"}
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if event.Data != nil {
				value = append(append(event.Data, '\n'), value...)
			}
			event.Data = value
			if len(value) > MaxSize {
				return Event{}, ErrTooLarge
			}
		case "event":
			if len(value) > 0 {
				event.Name = string(value)
			}
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.Retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
}

// AppendEvent adds the message to b as one event.
func (m *Message) AppendEvent(b []byte) []byte {
	return append(m.Append(append(b, "event: message\ndata: "...)), "\n\n"...)
}
