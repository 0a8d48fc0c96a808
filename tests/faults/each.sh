# shellcheck shell=sh
# Runs a command again and again, with one more call failing each time. See fault.h.

# run_faulty COMMAND ARGUMENTS...: sets $status, and leaves stdout, stderr and the folder "out".
run_faulty() {
    rm -rf out fault
    mkdir out
    faulty=$TEST_BUILD/tests/faults/$1 status=0
    shift
    timeout 300 "$faulty" "$@" >stdout 2>stderr || status=$?
}

# Keeps the results of a run without faults in the folder "right".
keep_results() {
    run_faulty "$@"
    [ "$status" -eq 0 ] || fail "status $status without a fault: $(cat stderr)"
    mv stdout out
    mv out right
}

has_results() {
    [ "$status" -eq 0 ] && cp stdout out && diff -r out right >/dev/null
}

# Whether the run ended with status 1 and a message that matches, and left only finished files.
was_refused() {
    [ "$status" -eq 1 ] && grep -Eq -- "$1" stderr &&
        { rmdir out 2>/dev/null || ! diff -r out right | grep -qv '^Only in right'; }
}

# each_fault KIND JUDGE COMMAND ARGUMENTS...: JUDGE is asked about each run, with the failed call.
each_fault() {
    kind=$1 judge=$2 number=0 wrong=0
    shift 2
    while
        export FAULT="$kind:$((number += 1))"
        run_faulty "$@"
        [ -e fault ]
    do
        read -r call <fault || true
        "$judge" "$call" && continue
        echo "FAULT=$FAULT ($call): status $status, files '$(ls -A out)': $(head -n 12 stderr)"
        wrong=$((wrong + 1))
    done
    [ "$number" -gt 1 ] || fail 'no call was made to fail'
    [ "$status" -eq 0 ] || fail "status $status without a fault: $(cat stderr)"
    [ "$wrong" -eq 0 ] || fail "$wrong of $((number - 1)) faults were mishandled: $*"
}

# Writes "classes" and "values": a few scaled rows, with three classes or a real target.
small_sets() {
    dataset diabetes
    head -n 30 diabetes.train >rows
    svm-scale -y -1 1 rows >values
    awk '{ $1 = NR % 3; print }' values >classes
}
