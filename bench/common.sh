#!/usr/bin/env bash
# What the benchmarks share. Source it. ROUNDS sets how often each thing is measured.
# shellcheck disable=SC2034
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/workloads.sh
source "$root/scripts/workloads.sh"

"$root/scripts/install-packages" build bench
"$root/scripts/build" "$root/build" -- threadlane bench_programs >/dev/null
# An installed copy, which an ordinary user can reach too.
cmake --install "$root/build" --prefix "$work/prefix" >/dev/null
cp "$root/build/bench/workload" "$work/prefix/bin"
threadlane=$work/prefix/bin/threadlane
workload=$work/prefix/bin/workload
rounds=${ROUNDS:-5}

as_user=()
((EUID)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)

usage_error() {
    echo "$0: $1" >&2
    exit 2
}

# The fixtures are made for two cores, whatever the machine has. Sets the array `cores`.
choose_cores() {
    mapfile -t cores < <(awk '$1 == "Cpus_allowed_list:" { gsub(",", "\n", $2); print $2 }' \
        /proc/self/status | while IFS=- read -r first last; do seq "$first" "${last:-$first}"; done)
    ((${#cores[@]} > 1)) || usage_error "this needs two cores"
}

# The seconds that a program's output states.
own_seconds() {
    grep -aoE '(total time: +|micros/op [0-9]+ ops/sec |^seconds: )[0-9.]+' | tail -n1 |
        grep -oE '[0-9.]+$'
}

# seconds COMMAND...: the wall time of a command that must succeed.
seconds() {
    "$workload" run "$@" 2>"$work/log" | own_seconds
}

# summary JQ-EXPRESSION FILE...: "median (lowest-highest)" over rounds. Each file has a line for each
# round, and the expression sees that round's lines as .[0], .[1] and so on.
summary() {
    paste -d, "${@:2}" | sed 's/.*/[&]/' | jq -rs "map($1) | sort
        | def short: . * 100 | round / 100;
          \"\((.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2 | short) (\(.[0] | short)-\(.[-1] | short))\""
}

# choose WORKLOAD: sets the array `command`.
choose() {
    case $1 in
    uncontended) command=("$workload" uncontended 10000000) ;;
    semaphore) command=("$workload" semaphore 10000000) ;;
    thread-per-task) command=("$workload" tasks 3 7500 4000) ;;
    python-pyflakes) command=("$workload" run "${pyflakes[@]}") ;;
    python-gil) command=(/usr/bin/python3 "$work/scoring.py") ;;&
    python-http) command=(/usr/bin/python3 "$work/downloads.py" 1000) ;;&
    python-gil | python-http) cp "$root"/fixtures/languages/*.py "$work" ;;
    java-h2) prepare_java && command=("${h2[@]}") ;;
    java-javac) prepare_java && command=("$workload" run "${javac[@]}") ;;
    db_bench) prepare_database && command=("${db_read[@]}" --cache_numshardbits=0) ;;
    pigz) prepare_input && command=("$workload" run "${pigz[@]}") ;;
    zstd) prepare_input && command=("$workload" run "${zstd[@]}") ;;
    sysbench-cpu) command=(sysbench cpu --threads=2 --events=3000 --time=0 run) ;;
    sysbench-threads) command=("${sysbench_threads[@]}") ;;
    sysbench-mutex) command=("${sysbench_mutex[@]}") ;;
    *) echo "$0: no workload is called $1" >&2 && exit 2 ;;
    esac
}
