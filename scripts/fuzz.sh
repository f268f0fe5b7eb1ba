#!/bin/sh
# Usage: fuzz.sh TIME [PATTERN]
# Runs each fuzz test whose name matches for that long. Go fuzzes one at a time,
# and keeps an input that fails under the package's testdata/fuzz.
set -eu

# shellcheck disable=SC2046 # the packages' paths hold no spaces
listing=$(go test -list '^Fuzz' $(grep -rl --include='*_test.go' '^func Fuzz' . | sed 's|/[^/]*$||' | sort -u))
# The names of a package's tests come before its own.
tests=$(echo "$listing" | awk -v pattern="${2:-.}" '
	/^Fuzz/ && $1 ~ pattern { names[++n] = $1 }
	/^ok/ { for (i = 1; i <= n; i++) print $2 ":" names[i]; n = 0 }')
if [ -z "$tests" ]; then
	echo "No fuzz test matches ${2:-}" >&2
	exit 1
fi

failed=
for test in $tests; do
	echo "== $test"
	go test "${test%:*}" -run '^$' -fuzz "^${test#*:}\$" -fuzztime "$1" -fuzzminimizetime 100x || failed="$failed $test"
done
if [ -n "$failed" ]; then
	echo "Failed:$failed" >&2
	exit 1
fi
