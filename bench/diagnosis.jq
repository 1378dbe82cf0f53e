# Judges reports for bench/diagnosis, and prints the rows of its scoreboard.

def percent: if . == null then "-" else "\(. * 100 | round)%" end;
def yes_no: if . then "yes" else "**no**" end;
def row: "| \(map(tostring | gsub("\\|"; "\\|")) | join(" | ")) |";
def heading: row, (map("---") | row);
def basename: split("/")[-1];

def described:
    if . == null then "none"
    else .kind + (if .function then " in `\(.function[:50])`" else "" end)
        + (if .file then " (\(.file | basename):\(.line))" else "" end)
    end;

# The marks in a source file: a comment "cause: FUNCTION" on each line that is right.
def marks($file):
    [split("\n") | to_entries[] | (.key + 1) as $line | .value
     | capture("(//|/\\*) cause: (?<function>\\w+)") + {$line, file: ($file | basename)}];

# A class, a namespace or a suffix such as "._omp_fn.0" may stand around the name.
def in_function($mark): .function // "" | test("\\b\($mark.function)\\b");
def on_line($mark): .line == $mark.line and (.file // "/" | basename) == $mark.file;

# A fault with no marks, such as a quota, has no place in the source.
def at_any($marks; matches): $marks == [] or any($marks[]; matches);

# Other work on the machine only ever adds time, so the fastest rounds are compared.
def gain: if . == [] then null else 1 - (map(.[1]) | min) / (map(.[0]) | min) end;

def result($name; $shape; $kinds; $marks; $times; $flawed; $fixed):
    $flawed.findings[0] as $first
    | ($first != null and ($first.kind | IN($kinds[]))) as $kind
    | {$name, $shape, $kinds, $first, $kind,
       function: ($kind and at_any($marks; . as $mark | $first | in_function($mark))),
       line: ($kind and at_any($marks; . as $mark | $first | in_function($mark) and on_line($mark))),
       cost: (if $first.cost_ns then $first.cost_ns / $flawed.recording.duration_ns else null end),
       gain: ($times | gain),
       twin: [$fixed.findings[].kind],
       kept: any($fixed.findings[]; .kind | IN($kinds[]))};

def fault_heading:
    ["case", "shape", "expected", "first finding", "kind", "function", "line", "cost", "real gain",
     "the twin's findings"] | heading;

def fault_row:
    [.name, .shape, .kinds[0], (.first | described), (.kind, .function, .line | yes_no),
     (.cost, .gain | percent),
     (if .twin == [] then "none" else .twin | unique | join(", ") end)
        + (if .kept then " (**kept**)" else "" end)] | row;

def healthy_result($name):
    {$name, healthy: true, verdict: .verdict.kind, duration_ns: .recording.duration_ns, findings};

def healthy_heading: ["healthy program", "verdict", "findings"] | heading;

def healthy_row:
    .duration_ns as $run_ns
    | [.name, .verdict,
       (.findings | map("\(described), \((.cost_ns // 0) / $run_ns | percent)") | join("; ")
        | if . == "" then "none" else . end)] | row;

def share(condition): "\(map(select(condition)) | length) of \(length)";

def summary:
    (map(select(.healthy | not)) | select(. != [])
     | "- The first finding has the right kind in \(share(.kind)), the right function too in "
         + "\(share(.function)), and the right line too in \(share(.line)).",
       (map(select(.kind and .gain and .cost) | .cost - .gain | fabs) | sort | select(. != [])
        | "- Where the kind is right, the cost is within 15 points of the real gain in "
            + "\(share(. <= 0.15)); the median error is \(.[length / 2 | floor] * 100 | round) points."),
       "- The fixed twin keeps the finding in \(share(.kept))."),
    (map(select(.healthy)) | select(. != [])
     | "- \(share(.findings != [])) healthy runs get a finding.");

def passed: if .healthy then .findings == [] else .line and (.kept | not) end;
