#!/bin/sh
# Every type and kernel, cross-validation and probabilities, against LIBSVM's own commands.
# Real-valued options are ones that a float holds, because Debian's svm-train rounds them to float.
. "$(dirname "$0")/../support/lib.sh"

# Writes the file `data` for an SVM type and a kernel: 150 scaled rows, in four classes or real.
prepare() {
    if [ "$1" -le 2 ]; then
        dataset digits
        grep '^[1389] ' digits.train | head -n 150 >raw
        svm-scale -l 0 raw >data
    else
        dataset diabetes
        head -n 150 diabetes.train >raw
        svm-scale -y -1 1 raw >data
    fi
    [ "$2" -eq 4 ] || return 0
    awk '{ label[NR] = $1; for (i = 2; i <= NF; i++) { split($i, p, ":"); x[NR, p[1]] = p[2] } }
        END { for (r = 1; r <= NR; r++) {
            printf "%s 0:%d", label[r], r
            for (c = 1; c <= NR; c++) {
                for (dot = k = 0; k <= 64; k += 2) dot += x[r, k] * x[c, k]
                printf " %d:%g", c, dot }
            print "" } }' data >table
    mv table data
}

# expect_alike OURS THEIRS TOLERANCE: the same words, and numbers within the tolerance, which is
# relative for those above 1.
expect_alike() {
    [ -s "$2" ] || fail "$2 is empty"
    [ "$(wc -l <"$1")" -eq "$(wc -l <"$2")" ] || fail "$(diff "$1" "$2" | head -n 20)"
    awk -v theirs="$2" -v tolerance="$3" '{
        getline line <theirs
        if (split(line, word) != NF) wrong = 1
        for (i = 1; i <= NF; i++) {
            number = word[i] + 0
            if ($i !~ /^-?[0-9]/ ? $i != word[i] : ($i - number) ^ 2 > tolerance ^ 2 * (1 + number ^ 2))
                wrong = 1 }
        if (wrong) { print $0 "  against  " line; exit 1 } }' "$1"
}

# The lines of a log that do not depend on the path to the solution.
results_of() {
    grep -Ev '^[.*]*$|^optimization|^nSV|^Total|^WARNING: using -h|^Warning' "$1"
}

# train_both DEVICE TYPE KERNEL OPTIONS...
train_both() {
    device=$1 type=$2 kernel=$3
    shift 3
    prepare "$type" "$kernel"
    set -- -s "$type" -t "$kernel" -g 0.03125 -r 0.25 -c 4 -n 0.375 -p 0.125 -e 0.00000095367431640625 "$@"
    libsvm train "$@" data their.model >their.log
    svm-train --device "$device" "$@" data our.model >our.log
}

logs_alike() {
    results_of their.log >theirs
    results_of our.log >ours
    expect_alike ours theirs 0.001
}

# Each program predicts with the other's model.
predicts_alike() {
    libsvm predict "$@" data our.model ours >/dev/null
    svm-predict --device "$device" "$@" data their.model theirs >/dev/null
    if [ "$type" -eq 2 ]; then # the free vectors lie on the boundary, where rounding picks the label
        expect_near "$(grep -c -e - ours)" "$(grep -c -e - theirs)" 10
    else
        expect_alike ours theirs 0.001
    fi
}

model() {
    train_both "$@"
    logs_alike
    predicts_alike
}

cross_validation() {
    train_both "$@"
    logs_alike
    expect_line '^Cross Validation' ours
}

probabilities() {
    train_both "$@" -b 1
    [ "$type" -ge 3 ] || logs_alike # versions of LIBSVM differ in the order of a regression's log
    grep -E '^(label|prob)' our.model >ours
    grep -E '^(label|prob)' their.model >theirs
    expect_alike ours theirs 0.001
    predicts_alike -b 1
}

for on in cpu "$TEST_DEVICE"; do
    for s in 0 1 2 3 4; do
        for t in 0 1 2 3 4; do
            check "-s $s -t $t on $on" model "$on" $s $t
        done
        check "-s $s -v 7 on $on" cross_validation "$on" $s 2 -v 7
        [ $s -eq 2 ] || check "-s $s -b 1 on $on" probabilities "$on" $s 2
    done
done
check 'class weights' model cpu 0 2 -w1 0.25 -w8 2 -w8 2
check 'no shrinking' model cpu 0 2 -h 0
check '-v with -b 1' cross_validation cpu 0 2 -v 3 -b 1
check '-v on a precomputed kernel' cross_validation cpu 0 4 -v 3
finish
