# The arithmetic and the tables of bench/predict. Gains and errors are in percent.

def median: sort | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2;
def magnitude: if . < 0 then -. else . end;
def gain($before; $after): 100 * (1 - $after / $before);

def tenths: (. * 10 | round) as $n | ($n | magnitude) as $size
    | "\(if $n < 0 then "-" else "" end)\($size / 10 | floor).\($size % 10)";
def row: "| \(join(" | ")) |";
def heading: row, "|\(map("---") | join("|"))|";

# From the rounds, each [original, fixed], and what `threadlane predict` printed.
def result($name; $shape; $prediction):
    map(gain(.[0]; .[1])) as $gains
    | ($gains | median) as $real
    | {$name, $shape, $real, lowest: ($gains | min), highest: ($gains | max)}
    + ($prediction | if . == null then {} else
        gain(.baseline_ns; .high_ns) as $low | gain(.baseline_ns; .low_ns) as $high
        | {predicted: (100 * .gain), $low, $high,
           error: (100 * .gain - $real),
           inside: ($low <= $real and $real <= $high),
           self_check: -gain(.recorded_ns - (.tracer_ns // 0); .baseline_ns)}
      end);

def real_titles: ["pair", "shape", "real gain, %"];
def real_cells: [.name, .shape, "\(.real | tenths) (\(.lowest | tenths) to \(.highest | tenths))"];
def real_heading: real_titles | heading;
def real_row: real_cells | row;

def predicted_heading:
    real_titles + ["predicted, %", "interval", "error, points", "inside", "self-check, %"] | heading;
def predicted_row:
    real_cells + if .predicted then
        [(.predicted | tenths), "\(.low | tenths) to \(.high | tenths)", (.error | tenths),
         if .inside then "yes" else "**no**" end, (.self_check | tenths)]
    else ["**failed**", "", "", "", ""] end
    | row;

def judged($measure; $target; $met; $figure):
    [$measure, $target + (if $met then "" else ", **missed**" end), $figure] | row;
def nine_in_ten($measure; condition):
    (map(select(condition)) | length) as $count
    | judged($measure; "9 in 10"; 10 * $count >= 9 * length; "\($count) of \(length)");

# A prediction that failed counts as wrong by 100 points.
def summary:
    map(.error = (.error // 100 | magnitude))
    | (["measure", "target", "figure"] | heading),
      (map(.error) | median | judged("median error, points"; "5"; . <= 5; tenths)),
      nine_in_ten("within 10 points"; .error <= 10),
      nine_in_ten("inside the interval"; .inside),
      (map(select(.predicted)) | max_by(.self_check | magnitude) | values
       | judged("worst self-check, %"; "3"; (.self_check | magnitude) <= 3;
                "\(.self_check | tenths) (\(.name))"));
