package webhdfs

import (
	"fmt"
	"io/fs"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gofs/internal/config"
)

const (
	// maxParams has room to ask for each of a file's attributes by name.
	maxParams = 128
	// unset is the value of a number that was not given.
	unset = math.MinInt64
)

// params are a request's parameters. Those with a type are checked whatever the
// operation, so that a namenode refuses them before a datanode is sent any data.
type params struct {
	query url.Values // with its names in lower case
	op    string     // in upper case

	offset, length, newLength int64
	blockSize, replication    int64
	permission, unmasked      int64
	accessed, modified        int64
	nameQuota, spaceQuota     int64

	overwrite, createParent, recursive, noRedirect bool
}

func parseParams(rawQuery string) (params, error) {
	if strings.Count(rawQuery, "&") >= maxParams {
		return params{}, badRequest(fmt.Sprintf("a request may have at most %d parameters", maxParams))
	}
	// To Hadoop a semicolon is part of a value.
	given, err := url.ParseQuery(strings.ReplaceAll(rawQuery, ";", "%3B"))
	if err != nil {
		return params{}, badRequest("malformed parameters: " + err.Error())
	}
	q := parser{query: url.Values{}}
	for _, spelled := range slices.Sorted(maps.Keys(given)) { // so that of op and OP the same one counts each time
		name := strings.ToLower(spelled)
		q.query[name] = append(q.query[name], given[spelled]...)
	}
	p := params{
		query: q.query, op: strings.ToUpper(q.query.Get("op")),

		offset:      max(q.number("offset", 10, 0, math.MaxInt64), 0),
		length:      q.number("length", 10, 0, math.MaxInt64),
		newLength:   q.number("newlength", 10, 0, math.MaxInt64),
		blockSize:   q.number("blocksize", 10, config.ChunkSize, config.MaxBlockSize),
		replication: q.number("replication", 10, 1, config.MaxReplication),
		permission:  q.number("permission", 8, 0, 0o1777),
		unmasked:    q.number("unmaskedpermission", 8, 0, 0o1777),
		accessed:    q.number("accesstime", 10, -1, math.MaxInt64),
		modified:    q.number("modificationtime", 10, -1, math.MaxInt64),
		nameQuota:   q.number("namespacequota", 10, -1, math.MaxInt64),
		spaceQuota:  q.number("storagespacequota", 10, -1, math.MaxInt64),

		overwrite:    q.boolean("overwrite", false),
		createParent: q.boolean("createparent", true),
		recursive:    q.boolean("recursive", false),
		noRedirect:   q.boolean("noredirect", false),
	}
	if p.length == unset {
		p.length = math.MaxInt64
	}
	return p, q.err
}

// parser remembers a value that it could not read.
type parser struct {
	query url.Values
	err   error
}

func (q *parser) number(name string, base int, low, high int64) int64 {
	text := q.query.Get(name)
	if text == "" || text == "null" {
		return unset
	}
	n, err := strconv.ParseInt(text, base, 64)
	if err != nil || n < low || n > high {
		expected := "a number of at least " + strconv.FormatInt(low, base)
		if high < math.MaxInt64 {
			expected += " and at most " + strconv.FormatInt(high, base)
		}
		if base == 8 {
			expected += ", in octal"
		}
		q.err = badParam(name, text, expected)
	}
	return n
}

func (q *parser) boolean(name string, byDefault bool) bool {
	text := q.query.Get(name)
	switch strings.ToLower(text) {
	case "true":
		return true
	case "false":
		return false
	case "":
	default:
		q.err = badParam(name, text, "true or false")
	}
	return byDefault
}

func badParam(name, value, expected string) error {
	return badRequest(fmt.Sprintf("Invalid value for webhdfs parameter %q: expected %s, not %q", name, expected, value))
}

// words returns the comma-separated words of a parameter, in upper case.
func (p *params) words(name string, known ...string) ([]string, error) {
	words := strings.FieldsFunc(strings.ToUpper(p.query.Get(name)), func(r rune) bool { return r == ',' || r == ' ' })
	if slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(known, word) }) {
		return nil, badParam(name, p.query.Get(name), "some of "+strings.Join(known, ", "))
	}
	return words, nil
}

// modes returns the mode of something new, and what counts instead under a default
// ACL. A permission is taken as it is; without one, the node's umask narrows widest.
func (p *params) modes(widest fs.FileMode, settings config.Config) (masked, unmasked fs.FileMode) {
	masked, unmasked = widest&^config.Umask.Get(settings), widest
	if p.permission != unset {
		masked, unmasked = fs.FileMode(p.permission), fs.FileMode(p.permission)
	}
	if p.unmasked != unset {
		unmasked = fs.FileMode(p.unmasked)
	}
	return masked, unmasked
}
