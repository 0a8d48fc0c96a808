#!/bin/sh
# svm-grid --mpi, with ranks on this machine that talk through shared memory.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

# ranks COUNT ARGUMENTS...
ranks() {
    need mpirun
    [ -x "$TEST_BUILD/svm-grid-mpi" ] || skip 'built without MPI'
    count=$1
    shift
    # Open MPI never frees what it has started.
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 LSAN_OPTIONS=detect_leaks=0 \
        timeout 120 mpirun --allow-run-as-root --oversubscribe --host localhost \
        --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -n "$count" "$@"
}

like_one_process() {
    count=$1
    shift
    scaled digits 100
    ranks "$count" svm-grid --mpi "$@" --results shared --plot shared.svg train shared.model >shared.log
    svm-grid "$@" --results single --plot single.svg train single.model >single.log
    expect_equal "$(sort shared)" "$(sort single)"
    expect_equal "$(tail -n 1 shared.log)" "$(tail -n 1 single.log)"
    expect_equal "$(wc -l <shared.log)" "$(wc -l <single.log)"
    expect_same shared.model single.model
    expect_same shared.svg single.svg
}
check 'two ranks give the results of one process' like_one_process 2 -log2c -1,5,3 -log2g -7,1,2
check 'so do more ranks than gammas' like_one_process 2 -log2c -1,5,3 -g 0.125

resumes() {
    scaled breast-cancer 60
    svm-grid -e 1e-6 --results whole train >whole.log
    head -n 30 whole >part
    ranks 2 svm-grid --mpi -e 1e-6 --results part --resume train >log
    expect_equal "$(sort part)" "$(sort whole)"
}
check 'ranks resume a search' resumes

refuses_other_data() {
    scaled breast-cancer 60
    ranks 1 true
    expect_error 'rank 1 has other data' ranks 1 svm-grid --mpi train : -n 1 svm-grid --mpi test
}
check 'ranks with different data end with an error' refuses_other_data

loads_no_mpi() {
    need ldd
    ldd "$TEST_BUILD/svm-grid" >libraries
    expect_no_line libmpi libraries
}
check 'svm-grid itself does not load MPI' loads_no_mpi

finish
