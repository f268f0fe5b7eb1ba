package audit

import (
	"fmt"
	"strconv"
	"time"
	"unicode"
	"unicode/utf16"

	"gofs/internal/wire/auth"
)

// Result is how an event ended.
type Result string

// The results.
const (
	OK        Result = "ok"
	Unchanged Result = "unchanged" // the call answered false
	Failed    Result = "failed"
	// Unknown is for a change that was under way when its caller left or its leader fell.
	Unknown Result = "unknown"
	Refused Result = "refused"
)

// How much of an event is kept. A change has room for the longest valid path.
const (
	maxPaths       = 64
	maxChangeText  = 32 << 10
	maxRefusalText = 512
)

var rankNames = map[auth.Rank]string{
	auth.Stranger: "stranger", auth.Invited: "invited", auth.Believed: "believed", auth.User: "user", auth.Owner: "owner", auth.Node: "node",
}

// Event is one thing that somebody did, or tried. Of its peer, only the name, the
// rank and IDs are written. No other part may be a secret.
type Event struct {
	Port, Op string
	Peer     auth.Peer
	// From is the IP address of the caller, and Context what it says of itself.
	From, Context string
	Paths         []string
	Details       []Detail
	Result        Result
	Err           error
}

// Detail is an argument that is not a path.
type Detail struct{ Name, Value string }

func (e *Event) appendLine(buf []byte, now time.Time) []byte {
	limit := maxChangeText
	if e.Result == Refused {
		limit = maxRefusalText
	}
	field := func(name, value string) {
		if value != "" {
			buf = appendText(append(append(append(buf, `,"`...), name...), `":`...), value, limit)
		}
	}
	buf = append(now.UTC().AppendFormat(append(buf, `{"time":"`...), "2006-01-02T15:04:05.000"), `Z"`...)
	field("result", string(e.Result))
	field("op", e.Op)
	field("user", e.Peer.User)
	field("rank", rankNames[e.Peer.Rank])
	if id := e.Peer.Grant.ID; id != 0 {
		field("token", auth.FormatID(id))
	}
	if id := e.Peer.Grant.Host; id != 0 {
		field("host", auth.FormatID(id))
	}
	field("from", e.From)
	field("context", e.Context)
	field("port", e.Port)
	if len(e.Paths) > 0 {
		buf = append(buf, `,"paths":[`...)
		for _, path := range e.Paths[:min(len(e.Paths), maxPaths)] {
			buf = append(appendText(buf, path, limit), ',')
		}
		buf[len(buf)-1] = ']'
	}
	if len(e.Paths) > maxPaths {
		field("more_paths", strconv.Itoa(len(e.Paths)-maxPaths))
	}
	for _, detail := range e.Details {
		field(detail.Name, detail.Value)
	}
	if e.Err != nil {
		field("error", e.Err.Error())
	}
	return append(buf, "}\n"...)
}

// appendText appends a JSON string. Unlike package json it escapes all that is not
// printable, so that no viewer takes any of it for a line break or a command.
func appendText(buf []byte, text string, limit int) []byte {
	buf = append(buf, '"')
	for at, char := range text { // a byte that is not UTF-8 comes as U+FFFD
		switch {
		case at >= limit:
			return append(buf, `..."`...)
		case char == '"' || char == '\\':
			buf = append(buf, '\\', byte(char))
		case ' ' <= char && char <= '~':
			buf = append(buf, byte(char))
		case unicode.IsPrint(char):
			buf = append(buf, string(char)...)
		default:
			for _, unit := range utf16.AppendRune(nil, char) {
				buf = fmt.Appendf(buf, `\u%04x`, unit)
			}
		}
	}
	return append(buf, '"')
}
