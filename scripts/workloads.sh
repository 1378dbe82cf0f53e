#!/usr/bin/env bash
# The real programs that scripts/acceptance and bench/ run. Source it: it makes the folder $work,
# which is removed on exit, and each command is an array.
# shellcheck disable=SC2034

work=$(mktemp -d)
chmod 777 "$work"
trap 'rm -rf "$work"' EXIT

sysbench_mutex=(sysbench mutex --threads=4 --mutex-num=1 --mutex-locks=300000 --mutex-loops=500 run)
sysbench_threads=(sysbench threads --threads=8 --thread-locks=4 --thread-yields=100 --events=3000
    --time=0 run)
pigz=(pigz -p4 --keep --force "$work/input")
zstd=(zstd -T4 -9 --quiet --force "$work/input")
# It exits with 1, because it has remarks.
pyflakes=(bash -c '/usr/bin/python3 -m pyflakes /usr/lib/python3*/{asyncio,email,xml} >/dev/null || true')
h2=(java -cp "$work/classes:/usr/share/java/h2.jar" Orders 4 100000)
javac=(javac -proc:none -d "$work/compiled" -sourcepath "$work/java" "$work/java/Stress.java")
db_bench=(db_bench --db="$work/db" --num=200000 --compression_type=none)
db_read=("${db_bench[@]}" --benchmarks=readrandom --use_existing_db=1 --reads=100000 --threads=4
    --cache_size=100000000)

prepare_java() {
    local top=${BASH_SOURCE[0]%/*}/..

    [[ ! -e $work/classes ]] || return 0
    cp -r "$top/fixtures/languages/java" "$work/java"
    javac --release 17 -d "$work/classes" "$work"/java/*.java "$top/bench/programs/Orders.java"
}

prepare_input() {
    [[ -e $work/input ]] || head -c 96M /dev/urandom | base64 >"$work/input"
}

prepare_database() {
    [[ -e $work/db ]] || "${db_bench[@]}" --benchmarks=fillseq,compact >/dev/null 2>&1
}
