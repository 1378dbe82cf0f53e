// What the states, the columns and the stand-ins for functions mean. docs/glossary.md has more.

/** @type {Record<string, string>} */
export const STATES = {
    running: "on a core",
    preempted: "runnable, but its core was given to something else",
    ready: "woken, and not yet on a core",
    lock: "off its core for a lock",
    wait: "off its core for a condition, semaphore, barrier or join",
    io: "off its core in a read, write or sync",
    poll: "off its core until a descriptor or a peer is ready",
    sleep: "off its core in a sleep call",
    memory: "off its core in a page fault",
    blocked: "off its core for a reason that was not recorded",
    tracer: "held up by threadlane itself",
    paused: "collection was off",
    unknown: "nothing was recorded, or events were lost",
    active: "outside any recorded wait; on a core or not",
};

/**
 * By a column's key, or where that has several meanings, by the key of its list and its own.
 * @type {Record<string, string | undefined>}
 */
const COLUMNS = {
    id: "Its number in this recording, which the filters accept",
    tid: "The thread's id, as the kernel gave it",
    pid: "The process's id",
    role: "The threads that run the same code, named after their start routine",
    life_ns: "From the thread's start to its end",
    context_switches: "How often a thread left its core",
    migrations: "How often a thread came back on another core",
    "cores/migrations": "How often a thread came to this core from another",
    "cores/threads": "How many different threads ran on it",
    migration_share: "Migrations for each context switch",
    preemptions: "How often it lost its core while it could still run",
    "placement/cores": "How many different cores it ran on",
    running_ns: "Time on a core",
    busy: "The share of the time in which it was in use",
    wakeups: "Wake-ups whose time is known",
    median_latency_ns: "The median time from a wake-up until the thread had a core",
    p99_latency_ns: "99% of the wake-ups got a core within this time",
    max_latency_ns: "The longest time from a wake-up until the thread had a core",
    acquisitions: "How often it was taken",
    contentions: "How often a thread had to wait to take it",
    wait_ns: "Time spent waiting, summed over threads",
    "events/wait_ns": "From the request to its answer, on a core or off it",
    "holders/wait_ns": "How long others waited while this code held the lock",
    "holders/count": "Its holds that somebody waited for",
    "wakers/wait_ns": "The length of the waits that this code ended",
    median_wait_ns: "Half of the waits were shorter",
    p99_wait_ns: "99% of the waits were shorter",
    max_wait_ns: "The longest single wait",
    instance_count: "How many objects the same code made, such as the shards of a cache",
    max_waiters: "The most threads that waited for one instance at once",
    idle_core_wait_ns: "The part of the waiting during which the thread could have had a core",
    mean_hold_ns: "Of the holds that somebody waited for, from when the waiting began",
    max_hold_ns: "The longest hold that somebody waited for, from when the waiting began",
    handoff_ns: "Waiting while the lock was free: from a release until the next thread had it",
    unattributed_ns: "Waiting for which no holder was recorded",
    timeouts: "Waits that ended because their time ran out",
    held_ns: "The length of all holds, contended or not, estimated from samples",
    ceiling: "The greatest speed-up over one core that this lock allows",
    caller: "The innermost function of the stack that is no library's and no mere wrapper",
    doing: "The states that took most of that time",
    share: "Its part of the total",
    waker_tid: "The thread that ended the wait",
    waker_function: "Where that thread signalled, or held the lock",
    outcome: "How the wait ended",
    "/outcome": "What a replay with this change gains",
    "/range": "The least and the most that the gain is likely to be",
    "/then": "What holds the run back once the change is made",
    "/option": "The option that gives this change to threadlane predict",
    "/interval": "Where the true change lies, with the confidence that is stated above",
    "/members": "How many threads or instances the row stands for",
    "/share": "The change, as a share of the figure before",
    "/change": "The figure after, less that before",
    "/verdict": "Whether the change counts, by the rule that is stated above",
    inclusive_ns: "Time here and in all that is called from here",
    exclusive_ns: "Time here, without what is called from here",
    inclusive_count: "Waits here and in all that is called from here",
    exclusive_count: "Waits whose stack ends here",
    inclusive_samples: "Samples here and in all that is called from here",
    exclusive_samples: "Samples here, without what is called from here",
    exclusive_share: "The share of the samples that fell here, without what is called from here",
    samples: "Stacks taken at intervals from threads on a core",
    uncertain_samples: "Samples within a run of brief holds, which may lie between two of them",
    incomplete_samples: "Samples whose stack does not reach the start of the thread",
    length_ns: "The length of the chain of work that decided when the run ended",
    stretches: "How many stays on one thread the path is made of",
    operations: "Reads, writes, syncs and other calls on files, and asynchronous transfers",
    quick_operations: "Calls that were too quick to record one by one, and were only counted",
    async_operations: "Transfers that went on while the thread did something else",
    in_flight: "The mean number of operations under way",
    overlapped: "The share of the time in which I/O was under way while a thread computed",
    overlapped_share: "The part of the time with I/O under way in which a thread computed",
    capacity: "The cores that the program may use, capped by its cgroup's quota",
    program: "The mean number of cores that these threads used",
    others: "The mean number of cores that anything else used, the recorder included",
    idle: "The mean number of cores that nothing used",
    queued: "The mean number of threads that could run and had no core",
    queued_ns: "Thread time spent able to run and without a core",
    disturbance: "An estimate of how much of the run is due to recording it",
    steal_ns: "Time for which the host of this virtual machine took its cores away",
    live_bytes: "Allocated, and not freed when the recording ended",
    median_lifetime_ns: "Half of the freed blocks were freed sooner",
    freed_by_other_thread: "Blocks that another thread freed than the one that allocated them",
    p50_ns: "Half of the requests took less",
    p90_ns: "90% of the requests took less",
    p99_ns: "99% of the requests took less",
    latency_ns: "From the start of the request to its answer",
    taken_in: "Where the thread took the lock that it holds",
    wants: "The lock that it waits for",
};

/**
 * @param {string} path the keys of the view and of the lists that lead to the column
 * @param {{key: string}} column
 */
export function meaningOfColumn(path, { key }) {
    const state = STATES[key.split("states.")[1]];
    return state
        ? `The time in this state: ${state}`
        : (COLUMNS[`${path.split("/").at(-1)}/${key}`] ?? COLUMNS[key] ?? "");
}

const NAMES = new Map([
    ["[threadlane]", "the tracer's own work, with taking and releasing a free mutex"],
    ["[kernel]", "the kernel's work for the code that called it"],
    ["[incomplete]", "the outer calls of this stack were not recorded"],
    ["[vdso]", "the kernel's code for reading the clock without a system call"],
    ["[hand-off]", "the lock was free, and the next thread did not have it yet"],
    ["[unattributed]", "no holder was recorded"],
]);

/** @param {string} name of a function; empty for an ordinary one */
export const meaningOfName = (name) => NAMES.get(name.replace(/^\* /, "")) ?? "";
