#!/bin/sh
# Input past a limit is refused, and input below it is read, within a cap on memory.
. "$(dirname "$0")/../support/lib.sh"

export CLSVM_DEVICE=cpu # an OpenCL driver takes much address space

# capped MEBIBYTES COMMAND...
capped() (
    # shellcheck disable=SC3045 # dash and bash both have it
    ulimit -v $(($1 * 1024))
    shift
    exec "$@" --threads 2
)

# bomb TEXT DOUBLINGS: gzip that expands to 2^DOUBLINGS mebibytes of the text over and over. In the
# text, / stands for a line end; its length is a power of two.
bomb() {
    need_plain_build
    yes "$1" | tr -d '\n' | tr / '\n' | head -c 1048576 | gzip >bomb
    for _ in $(seq "$2"); do
        cat bomb bomb >twice
        mv twice bomb
    done
}

small_model() {
    printf '1 1:1\n-1 1:-1\n' | svm-train -q - model
}

endless_line() {
    bomb 1 12
    small_model
    expect_error 'bomb: line 1: .*limit of 256 MiB' capped 700 svm-train bomb never
    expect_error 'bomb: line 1: .*limit of 256 MiB' capped 700 svm-predict /dev/null bomb never
}

endless_rows() {
    bomb 1/ 12
    expect_error 'out of memory' capped 300 svm-scale bomb
    expect_error 'bomb: more rows than the limit of 100000000' capped 2500 svm-scale bomb
}

endless_blanks() {
    bomb '   /' 8
    echo '1 1:1' | gzip >>bomb
    capped 200 svm-scale bomb >scaled
    expect_line '^1 $' scaled
}

streams_in_little_memory() {
    bomb '1 1:0.5 2:0.25 3:0.125 4:0.0625/' 8
    small_model
    capped 400 svm-predict bomb model /dev/null >score
    expect_line '/8388608\)' score
}

largest_index() {
    need_plain_build
    printf '1 2147483647:1\n-1 2000000000:1\n' >data
    capped 200 svm-scale -s ranges data >scaled
    capped 200 svm-scale -r ranges data | expect_same scaled -
    capped 200 svm-train -q -g 1 scaled model
    capped 200 svm-predict scaled model out >score
    expect_line '\(2/2\)' score
}

lying_counts() {
    need_plain_build
    small_model
    sed 's/^total_sv.*/total_sv 2000000001/; s/^nr_sv.*/nr_sv 2000000000 1/' model >vectors
    sed 's/^nr_class.*/nr_class 16000/' model >classes
    expect_error '2 vectors follow' capped 200 svm-predict /dev/null vectors never
    expect_error 'rho has 1 values' capped 200 svm-predict /dev/null classes never
}

check 'refuses an endless line' endless_line
check 'refuses endless rows' endless_rows
check 'holds no blank lines' endless_blanks
check 'streams test rows' streams_in_little_memory
check 'takes no memory for a large index' largest_index
check 'takes no memory for a count' lying_counts
finish
