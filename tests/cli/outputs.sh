#!/bin/sh
# Nothing is lost when writing fails or a command is stopped.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

# Leaves us in a folder that holds only the file `old`, with the inputs one level up.
prepare() {
    scaled digits 200
    svm-train -q -b 1 train model
    mkdir here
    cd here
    echo precious >old
}

expect_untouched() {
    rm -f stdout stderr
    expect_equal "$(ls -A)" old
    expect_equal "$(cat old)" precious
}

# Each writes more than 1 KB to the file that it is given.
train_to() { svm-train -q ../train "$1"; }
predict_to() { svm-predict -q -b 1 ../test ../model "$1"; }
decide_to() { svm-predict -q --decision-values "$1" ../test ../model /dev/null; }
refit_to() { svm-grid -q -log2c 1,1,1 -g 0.125 -v 2 -out null ../train "$1"; }

within_one_block() {
    (ulimit -f 1; "$@")
}

survives_faults() {
    prepare
    expect_error 'File too large' within_one_block "$1" old
    expect_error 'No space left' "$1" /dev/full
    expect_error 'absent/file: No such file' "$1" absent/file
    expect_error 'Is a directory' "$1" .
    expect_error 'both an input and an output' "$1" "$2"
    expect_untouched
}
check 'svm-train: size limit, full disk and bad paths' survives_faults train_to ../train
check 'svm-predict: size limit, full disk and bad paths' survives_faults predict_to ../model
check '--decision-values: size limit, full disk and bad paths' survives_faults decide_to ../test
check 'svm-grid: size limit, full disk and bad paths' survives_faults refit_to ../train

special_files() {
    prepare
    "$1" plain
    ln -s old link
    "$1" link
    [ -L link ] || fail 'the link was replaced'
    expect_same plain old
    mkfifo pipe
    timeout 20 cat pipe >piped &
    "$1" pipe
    wait $!
    expect_same plain piped
    "$1" /dev/null
    [ -c /dev/null ] && [ -p pipe ]
}
check 'svm-train writes to links, pipes and devices' special_files train_to
check 'svm-predict writes to links, pipes and devices' special_files predict_to

other_names_of_inputs() {
    prepare
    cp ../train copy
    ln -s ../train soft
    ln ../train hard
    seq 200 >weights
    expect_error 'both an input' svm-train ../train soft
    expect_error 'both an input' svm-train ../train hard
    expect_error 'both an input' svm-train - hard <../train
    expect_error 'both an input' svm-train --weights weights ../train weights
    expect_error 'both an input' svm-grid --results soft ../train
    expect_error 'both an input' svm-grid --plot soft ../train
    expect_error 'both' svm-grid --results table ../train table
    expect_error 'both' svm-predict --decision-values new ../test ../model ./new
    expect_same copy ../train
}
check 'an input is protected under any name' other_names_of_inputs

finds_bad_path_first() {
    mkfifo never
    expect_error "can't open model file absent/model" timeout 20 svm-train never absent/model
}
check 'an unwritable model is found before the data is read' finds_bad_path_first

to_full_disk() {
    "$@" >/dev/full
}

full_standard_output() {
    prepare
    expect_error 'No space left' to_full_disk svm-train -v 2 ../train
    expect_error 'No space left' to_full_disk svm-predict ../test ../model /dev/null
    expect_error 'No space left' to_full_disk svm-grid -log2c 1,1,1 -g 1 -out null ../train
    expect_error 'No space left' to_full_disk svm-train --help
    expect_error 'No space left' svm-grid -log2c 1,1,1 -g 1 --results /dev/full ../train
}
check 'a full disk under standard output or --results is an error' full_standard_output

closed_streams() {
    prepare
    svm-train -q -w99 2 ../train expected
    svm-train -q -w99 2 ../train old >&- 2>&-
    svm-train -q -w99 2 ../train new 2>&-
    expect_same old expected
    expect_same new expected
}
check 'a warning does not land in the model when standard error is closed' closed_streams

# interrupted SIGNAL STATUS COMMAND...: a command that outlasts the signal by 5 s gives 137.
interrupted() {
    signal=$1 expected=$2 status=0
    shift 2
    timeout --preserve-status -s "$signal" -k 5 0.7 "$@" || status=$?
    expect_equal "$status" "$expected"
    expect_untouched
}

training_ends() {
    prepare
    noise 30000 >../hard
    interrupted "$1" "$2" svm-train --device "$3" -c 1e6 -g 100 ../hard old
}
check 'Ctrl-C while training on the CPU' training_ends INT 130 cpu
check 'Ctrl-C while training on OpenCL' training_ends INT 130 "$TEST_DEVICE"
check 'a kill while training' training_ends KILL 137 cpu

prediction_ends() {
    prepare
    yes '1 1:1' | interrupted "$1" "$2" svm-predict - ../model old
}
check 'Ctrl-C with predictions half written' prediction_ends INT 130
check 'a kill with predictions half written' prediction_ends KILL 137

finish
