#!/usr/bin/env bash
# What the checks share. Source it.
set -euo pipefail
# shellcheck source=scripts/workloads.sh
source "$(dirname "${BASH_SOURCE[0]}")/../workloads.sh"

failures=0
schedulers=(switches)
if "$THREADLANE" record -o "$work/probe" --scheduler tracepoints -- true 2>/dev/null; then
    schedulers+=(tracepoints)
else
    echo "skipped: the tracepoints source needs more privilege"
fi

# verdict DESCRIPTION COMMAND...
verdict() {
    if "${@:2}" >/dev/null; then
        echo "ok    $1"
    else
        echo "FAIL  $1"
        failures=$((failures + 1))
    fi
}

# keep NAME: stores the report and the charts of the recording $work/NAME.
keep() {
    "$THREADLANE" report "$work/$1" >"$RESULTS/$1.txt"
    "$THREADLANE" report "$work/$1" --format json >"$RESULTS/$1.json"
    "$THREADLANE" render "$work/$1" -o "$RESULTS/$1.png"
    "$THREADLANE" render "$work/$1" --view locks -o "$RESULTS/$1-locks.png"
}

# expect NAME DESCRIPTION JQ-CONDITION
expect() {
    verdict "$1: $2" jq -e "$3" "$RESULTS/$1.json"
}

finish() {
    ((failures == 0))
}
