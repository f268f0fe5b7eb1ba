#!/bin/sh
# Usage: on-workers.sh COMMAND [WORKERS]
# Runs `gofs COMMAND` over ssh on every host of a workers file, by default
# ./workers. They all run at once, since a namenode waits for a majority.
#
#   GOFS_REMOTE    the shell text that runs gofs on a host; by default gofs
#   GOFS_SSH_OPTS  more options for ssh, such as "-p 2222 -l gofs"
set -euf
export LC_ALL=C

fail() {
	printf 'gofs: %s\n' "$*" >&2
	exit 1
}

# Prints each host of a workers file once, whichever editor has saved it.
read_hosts() {
	tr '\r' '\n' | awk '{
		sub(/^\357\273\277/, "")
		sub(/#.*/, "")
		gsub(/^[ \t]+|[ \t]+$/, "")
		if ($0 != "" && !seen[$0]++) print
	}'
}

case $#:${1:-} in
[12]:start | [12]:stop | [12]:status) ;;
*) fail "usage: start-dfs.sh [WORKERS], stop-dfs.sh [WORKERS] or on-workers.sh status [WORKERS]" ;;
esac
command=$1
workers=${2:-workers}
if [ ! -r "$workers" ] || [ -d "$workers" ]; then
	fail "cannot read $workers, which should list the hosts, one on each line"
fi
hosts=$(read_hosts <"$workers")
[ -n "$hosts" ] || fail "$workers lists no host"
# A ProxyCommand in the user's ssh configuration would hand the name to a shell.
if bad=$(printf '%s\n' "$hosts" | grep -aEvx '([[:alnum:]_][[:alnum:]_.-]*@)?[[:alnum:]_:][[:alnum:]_.:%-]*'); then
	fail "$workers has lines that are not HOST or USER@HOST:
$(printf '%s' "$bad" | tr -c '[:print:]\n' '?')"
fi

outputs=$(mktemp -d)
trap 'rm -rf "$outputs"' EXIT
set -- # from here on, the process IDs of the ssh clients that have yet to end
trap 'kill "$@" 2>/dev/null; exit 130' HUP INT TERM
n=0
for host in $hosts; do
	n=$((n + 1))
	# ssh takes an option's first value, so the user's come first.
	# shellcheck disable=SC2086 # they are several words
	ssh ${GOFS_SSH_OPTS:-} -n -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=15 \
		-- "$host" "${GOFS_REMOTE:-gofs} $command" >"$outputs/$n" 2>&1 &
	set -- "$@" $!
done

n=0 failed=
for host in $hosts; do
	n=$((n + 1))
	wait "$1" || failed="$failed $host"
	shift
	tr -d '\r' <"$outputs/$n" | awk -v host="$host" '{ print host ": " $0 }'
done
[ -z "$failed" ] || fail "$command failed on:$failed"
