#!/bin/sh
# Each allocation fails in turn. The command says so and ends with status 1, or does without it.
. "$(dirname "$0")/../support/lib.sh"
. "$(dirname "$0")/each.sh"

refused_or_right() {
    was_refused 'memory' || has_results
}

survives() {
    keep_results "$@"
    each_fault memory refused_or_right "$@"
}

training() {
    small_sets
    gzip classes
    survives svm-train --device cpu "$@" out/model.gz
}

sparse_training() {
    awk 'BEGIN { for (r = 1; r < 60; r++) print r % 2, r % 7 + 1 ":1", 100 * r ":0.5" }' >rows
    survives svm-train --device cpu "$@" rows out/model
}

precomputed_training() {
    printf '1 0:1 1:2 2:1 3:0\n-1 0:2 1:1 2:2 3:1\n1 0:3 1:0 2:1 3:2\n' >table
    survives svm-train --device cpu -t 4 table out/model
}

prediction() {
    small_sets
    svm-train -q -b 1 -t "$1" classes model.gz
    survives svm-predict --device cpu -b 1 --report --decision-values out/values classes model.gz \
        out/labels
}

scaling() {
    small_sets
    svm-scale -s ranges rows >/dev/null
    survives svm-scale "$@" rows
}

search() {
    small_sets
    survives svm-grid --device cpu -log2c 0,2,2 -log2g -2,0,2 -v 2 -out null --plot out/plot.svg \
        classes out/model
}

check 'C-SVC with probabilities and class weights' training -b 1 -w1 2 --balanced classes.gz
check 'nu-SVC in cross-validation' training -s 1 -v 3 classes.gz
check 'one-class with probabilities' training -s 2 -b 1 values
check 'linear nu-SVR with probabilities' training -s 4 -t 0 -b 1 values
check 'sparse rows' sparse_training
check 'a precomputed kernel' precomputed_training
check 'svm-predict' prediction 2
check 'svm-predict with a linear kernel' prediction 0
check 'svm-scale, saving ranges' scaling -s out/ranges
check 'svm-scale, restoring ranges' scaling -r ranges
check 'svm-grid' search
finish
