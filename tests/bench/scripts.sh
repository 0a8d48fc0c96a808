#!/bin/sh
# The benchmark's check of optimality tells good models from bad, and its runner reports both.
. "$(dirname "$0")/../support/lib.sh"

bench() {
    /usr/bin/python3 -c 'import scipy, threadpoolctl' || skip 'python3-sklearn is not installed'
    script=$1
    shift
    /usr/bin/python3 -B "$TEST_SOURCE/bench/$script.py" "$@"
}

judges_each_type() {
    need "$LIBSVM_FOLDER/svm-train"
    dataset diabetes
    awk '{ $1 = int($1 / 125); print }' diabetes.train >classes.train
    printf '%s\t%s\t%s\n' case data options c classes '-c 4 -w1 2 -g 0.001' \
        nu classes '-s 1 -n 0.2 -g 0.001' one classes '-s 2 -g 0.001' \
        tube diabetes '-s 3 -c 50 -g 0.001' nu-tube diabetes '-s 4 -c 50 -g 0.001' >cases.tsv
    bench run --cases cases.tsv --warm-ups 0 --repeats 1 --no-predict --output results.tsv \
        "good=$LIBSVM_FOLDER/svm-{}" "early=$LIBSVM_FOLDER/svm-{} -e 0.1" >report
    [ "$(grep -c '	good	.*	ok	' results.tsv)" -eq 5 ] || fail "$(cat results.tsv)"
    [ "$(grep -c '	early	.*	not optimal	' results.tsv)" -eq 5 ] || fail "$(cat results.tsv)"
    expect_line '^\| Geometric mean, all .* [0-9.]+x \|$' report
}

refuses_a_wrong_rho() {
    dataset breast-cancer
    libsvm train -q -g 0.0001 breast-cancer.train model
    awk '$1 == "rho" { $2 += 0.01 } 1' model >moved
    if bench optimality breast-cancer.train moved >out; then
        fail 'the model passed'
    fi
    expect_line 'rho_error=0\.0(09|1).* FAIL' out
}

check 'run.py passes optimal models of each type, and no others' judges_each_type
check 'optimality.py refuses a wrong rho' refuses_a_wrong_rho
finish
