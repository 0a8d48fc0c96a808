#!/bin/sh
# The command line: what is understood, and what is refused.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

tiny() {
    printf '1 1:1 2:0.5\n-1 1:-1\n1 1:0.75\n-1 2:-1\n1 2:2\n-1 1:-2 2:1\n' >data
}

# refuses PATTERN OPTIONS...
refuses() {
    tiny
    pattern=$1
    shift
    expect_error "$pattern" svm-train data model "$@"
    [ ! -e model ] || fail 'a model was written'
}
while IFS='|' read -r options message; do
    # shellcheck disable=SC2086
    check "refuses $options" refuses "$message" $options
done <<'END'
-s 5|^ERROR: unknown svm type$
-t 5|^ERROR: unknown kernel type$
-t gauss|-t needs one of linear, polynomial, rbf
-g -1|^ERROR: gamma < 0$
-t 1 -d -1|^ERROR: degree of polynomial kernel < 0$
-d 2.5|-d needs a whole number
-c 0|^ERROR: C <= 0$
-c ten|-c needs a number, not 'ten'
-c nan|-c needs a number
-g 0,5|-g needs a number with a decimal point
-g 1/13|-g needs a number
-g inf|-g needs a finite number
-s 1 -n 2|^ERROR: nu <= 0 or nu > 1$
-s 3 -p -1|^ERROR: p < 0$
-e 0|^ERROR: eps <= 0$
-m 0|^ERROR: cache_size <= 0$
-h 2|^ERROR: shrinking != 0 and shrinking != 1$
-b 2|^ERROR: probability != 0 and probability != 1$
-w1 0|weight <= 0
-w1 -1|weight <= 0
-wx 2|Unknown option: -wx
-v 1|n-fold cross validation: n must >= 2
-z 1|Unknown option: -z
-c4|Unknown option: -c4
-threads 4|Unknown option: -threads
-c|-c must be followed by COST
--timing=1|--timing takes no value
--threads 0|--threads needs a number from 1
--max-time 0|--max-time needs a number above 0
--seed -1|--seed needs a number from 0
--device-memory 2X|needs a size such as
--device quantum|quantum
third|'third' is one file too many
END

# means OPTIONS OTHER_OPTIONS: both give the same model.
means() {
    tiny
    # shellcheck disable=SC2086
    svm-train $1 data first && svm-train data second $2
    expect_same first second
}
check 'a kernel by name' means '-t 0' '-t linear'
check 'a kernel by its short name' means '-t 1' '-t poly'
check 'a type by name' means '-s 3' '-s epsilon_svr'
check 'a flag spelt out' means '-c 4 -g 2' '-cost 4 -gamma 2'
check 'gamma 0 is the default' means '-g 0.5' '-g 0'
check 'class weights multiply' means '-c 0.125 -w-1 6' '-c 0.125 -w-1 2 -w-1 3'
check 'a value after an equals sign' means '--max-iter 1' '--max-iter=1 --device-memory=1.5GiB'

dashes_end_options() {
    tiny
    svm-train -q -c inf -- data -c
    expect_line '^svm_type c_svc$' ./-c
}
check 'a file name may follow --' dashes_end_options

explains_itself() {
    "$1" --help >help
    expect_line "^Usage: $1 " help
    awk 'length > 80 { print; exit 1 }' help
    "$1" --version >version
    expect_line "^$1 \(clsvm\) [0-9.]+\$" version
    expect_error 'file name is missing' "$1"
    expect_same help stdout
}
for command in svm-train svm-predict svm-scale svm-grid; do
    check "$command: --help, --version and no arguments" explains_itself $command
done

lists_devices() {
    svm-train --list-devices >devices
    expect_line '^cpu ' devices
    tiny
    svm-train -q --timing --device "$TEST_DEVICE" data model 2>timing
    number=$(grep -F "$(sed -n 's/.*device=//p' timing)" devices | sed 's/ .*//;q')
    CLSVM_DEVICE=$number svm-train -q --timing data model 2>again
    expect_equal "$(sed -n 's/.*device=//p' again)" "$(sed -n 's/.*device=//p' timing)"
    CLSVM_DEVICE=quantum svm-train -q --device cpu data model
    expect_error 'opencl:99|device' svm-train --device opencl:99 data model
}
check 'a listed device can be chosen, also by CLSVM_DEVICE' lists_devices

times_stages() {
    tiny
    svm-train -q --timing --device "$1" data model 2>train
    svm-predict -q --timing --device "$1" data model out 2>predict
    for work in train predict; do
        s='[0-9]+\.[0-9]+'
        expect_line "^timing: read=$s start=$s $work=$s write=$s total=$s device=.+" "$work"
        expect_near "$(awk -F '[ =]' '/^timing/ { print $3 + $5 + $7 + $9 - $11 }' "$work")" 0 0.05
    done
}
check '--timing adds up on the CPU' times_stages cpu
check '--timing adds up on OpenCL' times_stages "$TEST_DEVICE"

profiles_kernels() {
    tiny
    CLSVM_PROFILE=1 svm-train -q --timing --device "$TEST_DEVICE" data model 2>with
    svm-train -q --timing --device "$TEST_DEVICE" data model 2>without
    expect_line '^profile: .* [1-9][0-9]* commands +[0-9.]+ s$' with
    expect_no_line '^profile' without
}
check 'CLSVM_PROFILE adds the time of each kernel' profiles_kernels

finish
