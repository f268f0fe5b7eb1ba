#!/bin/sh
# Usage: start-dfs.sh [WORKERS]
# Starts the nodes of every host in a workers file, over ssh.
exec "$(dirname "$0")/on-workers.sh" start "$@"
