package dial

import (
	"encoding/json"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// wrapping has what editors and other programs put around a node: quotes of all kinds, a
// byte-order mark and a space without width.
const wrapping = "\"'`“”‘’\ufeff\u200b"

// frame matches a line that starts a YAML document, or starts or ends a Markdown block.
var frame = regexp.MustCompile("(?m)^(---|```[a-z]*)\r?$")

// split cuts a list into the texts of its nodes.
func split(list string) (texts []string) {
	list = strings.TrimFunc(frame.ReplaceAllString(list, ""), func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	if inner, ok := inBrackets(list); ok {
		var entries []string
		if json.Unmarshal([]byte("["+inner+"]"), &entries) == nil { // it may have escapes, such as \u0026
			inner = strings.Join(entries, ",")
		}
		list = inner
	}
	for field := range strings.FieldsFuncSeq(list, isSeparator) {
		texts = append(texts, splitAtSemicolons(unwrap(field))...)
	}
	// These are the bullets of a YAML list, and the end of a line that goes on.
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" || text == "-" || text == `\` })
}

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func unwrap(text string) string { return strings.Trim(text, wrapping) }

// inBrackets returns what is inside a list as JSON, YAML, Python or Go print one.
func inBrackets(list string) (string, bool) {
	inner, opens := strings.CutPrefix(unwrap(list), "[")
	first, _, _ := strings.Cut(inner, "]")
	inner, closes := strings.CutSuffix(inner, "]")
	_, notIPv6 := netip.ParseAddr(first)
	return inner, opens && closes && notIPv6 != nil
}

// splitAtSemicolons leaves a semicolon that may belong to a password, a path or an option.
func splitAtSemicolons(text string) []string {
	if !strings.Contains(text, ";") || isNode(text) {
		return []string{text}
	}
	pieces := strings.Split(text, ";")
	for i, piece := range pieces {
		piece = unwrap(piece)
		standsAlone := piece == "" || (wholeNode.MatchString(piece) && isNode(piece) && !endsInPassword.MatchString(piece))
		if !standsAlone && strings.ContainsAny(text, "@?") {
			return []string{text}
		}
		pieces[i] = piece
	}
	return pieces
}

func isNode(text string) bool {
	_, err := parseNode(text)
	return err == nil
}
