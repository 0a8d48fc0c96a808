# shellcheck shell=sh
# What the tests of the commands share, beyond lib.sh.
. "$(dirname "$0")/../support/lib.sh"

# scaled NAME [ROWS]: makes the files train, of at most ROWS rows, and test from a bundled set.
scaled() {
    dataset "$1"
    head -n "${2:-10000}" "$1.train" | svm-scale -l 0 -s range - >train
    svm-scale -r range "$1.test" >./test 2>/dev/null
}

# noise ROWS: prints rows whose labels cannot be learnt. With a large C, many of them take minutes.
noise() {
    awk -v rows="$1" 'BEGIN { for (; rows > 0; rows--) print rand() < 0.5, "1:" rand(), "2:" rand() }'
}

# number_after TEXT FILE: prints the number that follows the last TEXT in the file.
number_after() {
    sed -n "s/.*$1\([-+.0-9e]*\).*/\1/p" "$2" | tail -n 1
}

expect_equal() {
    [ "$1" = "$2" ] || fail "'$1' is not '$2'"
}

# expect_close FILE FILE TOLERANCE: they have the same words, but for small differences in numbers.
expect_close() {
    expect_equal "$(wc -lw <"$1")" "$(wc -lw <"$2")"
    paste -d ' ' "$1" "$2" | awk -v tolerance="$3" '{
        for (i = 1; i <= NF / 2; i++) {
            a = $i; b = $(i + NF / 2)
            if (a != b && !(a b ~ /^[-+.0-9e]+$/ && a - b <= tolerance && b - a <= tolerance)) {
                print "line " NR ": " a " against " b; exit 1
            }
        }
    }'
}

# on_terminal COMMAND_LINE: runs it on a pseudo-terminal, and leaves what it showed in `screen`.
on_terminal() {
    need script
    SHELL=/bin/sh script -qec "$1" /dev/null >screen
}
