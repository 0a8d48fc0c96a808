#!/bin/sh
# The man pages and the completion agree with --help.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

options_in_help() {
    "$1" --help | sed -n 's/^  \(-[-a-z0-9]*\).*/\1/p' | sort
}

options_in_page() {
    grep '^\.It Fl ' "$TEST_SOURCE/man/$1.1" | grep -o 'Fl [^ ]*' | sed 's/^Fl /-/' | sort
}

page_agrees() {
    options_in_help "$1" >help
    options_in_page "$1" >page
    expect_line '^--version$' help
    expect_same help page
    need mandoc
    cd "$TEST_SOURCE/man" # where it finds the pages that this one refers to
    mandoc -Tlint -Wwarning "$1.1"
}

# completions WORDS...: what Tab offers for the last word.
completions() {
    need bash
    # shellcheck disable=SC2016
    bash -c '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _clsvm "$1" "${@: -1}" "${@: -2:1}"; printf "%s\n" "${COMPREPLY[@]}"' \
        "$TEST_SOURCE/completion/clsvm.bash" "$@"
}

completes_options() {
    completions "$1" - >offered
    expect_equal "$(sort offered)" "$(options_in_help "$1")"
}

for command in svm-train svm-predict svm-scale svm-grid; do
    check "$command: the page is clean and has the options of --help" page_agrees $command
    check "$command: completion offers the options of --help" completes_options $command
done

# accepted OPTION: every value that completion offers gets past the parser.
accepted() {
    completions svm-grid "$1" '' >offered
    expect_line . offered
    while read -r value; do
        expect_error "can't open input file" svm-grid "$1" "$value" absent
    done <offered
}
for option in -s -t -b --device --metric; do
    check "completion offers real values for $option" accepted $option
done

completes_values() {
    expect_equal "$(completions svm-train --device = o)" opencl
    expect_equal "$(completions svm-train -c -)" ''
}
check 'completion follows an equals sign, and leaves numbers alone' completes_values

installs_completion() {
    need bash
    MAKEFLAGS='' make -s -C "$TEST_BUILD" install-completion completiondir="$PWD" transform='s/^/cl/'
    for command in svm-train svm-predict svm-scale svm-grid; do
        expect_equal "$(bash -c ". ./cl$command; complete -p")" "complete -F _clsvm cl$command"
    done
}
check 'completion is installed under the names that --program-prefix gives' installs_completion

finish
