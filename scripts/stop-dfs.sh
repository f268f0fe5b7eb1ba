#!/bin/sh
# Usage: stop-dfs.sh [WORKERS]
# Stops the nodes of every host in a workers file, over ssh.
exec "$(dirname "$0")/on-workers.sh" stop "$@"
