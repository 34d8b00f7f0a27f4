# shellcheck shell=bash
# What the scripts in this folder share. Each sources it first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
tools=$root/target/ci-tools
export PATH=$tools/bin:$tools/node_modules/.bin:$tools/conda/bin:$PATH:/usr/sbin NODE_PATH=$tools/node_modules
export MINILM=$tools/minilm
# Nothing built here is debugged or edited, and one profile lets all the workspaces share their dependencies.
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0

# Runs a command, and prints how long it took.
step() {
    local start=$SECONDS
    echo "--> $*"
    "$@"
    echo "<-- $((SECONDS - start)) s: $*"
}

# Lists the public features of the manifest on standard input, but for `default`.
features() {
    sed -n '/^\[features\]/,/^\[dependencies\]/s/^\([a-z][a-z0-9-]*\) = .*/\1/p' | grep -vx default
}
