#!/bin/sh
# The log's objectives when the programs of a wave finish at different times.
. "$(dirname "$0")/../support/lib.sh"

# With such small working sets, only the larger pairs begin with a sample. The others are done
# before the wave makes its lasting table.
pairs_of_uneven_size() {
    awk 'BEGIN { for (r = 0; r < 1100; r++) { class = 1 + (r >= 100) + (r >= 300) + (r >= 700)
        printf "%d", class; for (c = 1; c <= 130; c++) { s = (s * 75 + 74) % 65537
            printf " %d:%.3f", c, s / 65537 + (c == class) / 2 } print "" } }' >rows
    svm-train --device cpu -g 0.3 rows model >wanted
    POCL_MAX_WORK_GROUP_SIZE=16 svm-train --device opencl -g 0.3 rows model >got
    for pair in 1 2 3 4 5 6; do
        expect_near "$(objective "$pair" got)" "$(objective "$pair" wanted)" 0.01
    done
}

objective() {
    sed -n 's/^obj = \([^,]*\),.*/\1/p' "$2" | sed -n "$1p"
}

check 'pairs of uneven size log the same objectives on both back ends' pairs_of_uneven_size
finish
