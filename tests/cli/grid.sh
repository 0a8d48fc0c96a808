#!/bin/sh
# svm-grid, against LIBSVM's scripts and our own svm-train.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

small='-log2c -1,5,2 -log2g -3,1,2 -v 3'

# grid ARGUMENTS...: searches the small grid.
grid() {
    # shellcheck disable=SC2086
    svm-grid $small "$@"
}

# Makes LIBSVM's scripts runnable as tools/grid.py and tools/easy.py, with our commands where they
# look for LIBSVM's.
libsvm_scripts() {
    need "$LIBSVM_FOLDER/svm-grid"
    need python3
    mkdir tools
    ln -s "$TEST_BUILD/svm-train" "$TEST_BUILD/svm-predict" "$TEST_BUILD/svm-scale" .
    printf '#!/bin/sh\ncat >/dev/null\n' >gnuplot
    for name in grid easy; do
        sed "1s/python\$/python3/; s|/usr/bin/gnuplot|$PWD/gnuplot|" "$LIBSVM_FOLDER/svm-$name" >"tools/$name.py"
    done
    chmod +x gnuplot tools/*.py
}

# A file's lines, without what depends on their order. grid.py writes both 3 and 3.0.
points() {
    sed 's/ (best.*//; s/\.0 / /g' "$1" | sort
}

# With so few rows, many points tie.
like_grid_py() {
    libsvm_scripts
    scaled breast-cancer "$1"
    shift
    tools/grid.py "$@" -gnuplot null -e 1e-6 -out theirs train >their.log
    svm-grid "$@" -svmtrain absent -gnuplot absent -e 1e-6 train >our.log
    expect_equal "$(tail -n 1 our.log)" "$(tail -n 1 their.log)"
    expect_equal "$(points train.out)" "$(points theirs)"
    expect_equal "$(points our.log)" "$(points their.log)"
}
check 'the default grid, as grid.py' like_grid_py 40
check 'ties on a falling grid, as grid.py' like_grid_py 20 -log2c 8,1,-1.5 -log2g -6,0,1 -v 4
check 'a null axis, as grid.py' like_grid_py 40 -log2g null -log2c -3,3,1

easy_py() {
    libsvm_scripts
    dataset breast-cancer
    head -n 60 breast-cancer.train >train
    cd tools
    ./easy.py ../train ../breast-cancer.test >log
    expect_line '^Best c=[0-9.]+, g=[-0-9.e]+ CV rate=[0-9.]+$' log
    expect_near "$(number_after 'Accuracy = ' log)" 95 5
}
check "LIBSVM's easy.py drives our commands" easy_py

searches_regression() {
    scaled diabetes 100
    grid -s 3 -log2p 0,4,4 -e 1e-6 --device "$1" --results table train model >log
    expect_equal "$(head -n 1 table | tr '\t' ' ')" 'log2c C log2g gamma log2p p mse data options'
    expect_equal "$(wc -l <table)" 25
    tail -n 1 log >best
    read -r c g p score <best
    expect_equal "$score" "$(sed 1d table | cut -f 7 | sort -g | head -n 1)"
    set -- -q -s 3 -c "$c" -g "$g" -p "$p" -e 1e-6 --device "$1"
    svm-train "$@" -v 3 train >alone
    expect_near "$score" "$(number_after 'squared error = ' alone)" 0.02
    svm-train "$@" train expected
    expect_same model expected
}
check 'minimises the error of a regression, and refits' searches_regression cpu
check 'does so on OpenCL' searches_regression "$TEST_DEVICE"

# skips POINTS LAST_LINE OPTIONS...
skips() {
    scaled diabetes 50
    sed -i 's/^[0-9]*\([0-9]\) /\1 /; s/^[0-4] /0 /; s/^[5-9] /1 /' train
    points=$1 last=$2
    shift 2
    svm-grid -v 2 "$@" train >log
    expect_equal "$(grep -c '^\[local\]' log)" "$points"
    tail -n 1 log | grep -Eq "^$last [0-9.]+\$" || fail "$(tail -n 1 log)"
}
check 'a linear kernel skips gamma' skips 3 '[0-9.]+ 0.1' -t 0 -log2c 0,2,1
check 'nu-SVC skips C' skips 10 '1.0 [-0-9.e]+' -s 1
check '-c fixes C' skips 10 '3.0 [-0-9.e]+' -c 3
check 'steps of a tenth reach the end' skips 4 '[0-9.]+' -log2c 0,0.3,0.1 -log2g null

refuses() {
    scaled digits 50
    expect_error 'BEGIN,END,STEP' svm-grid -log2c 1,5 train
    expect_error 'leads from BEGIN to END' svm-grid -log2c 1,5,0 train
    expect_error 'leads from BEGIN to END' svm-grid -log2c 5,1,1 train
    expect_error 'between -1000 and 1000' svm-grid -log2g 1,2000,100 train
    expect_error 'limit is 100000' svm-grid -log2c 0,100,0.001 train
    expect_error 'not both' svm-grid -c 1 -log2c 1,2,1 train
    expect_error 'nothing to search' svm-grid -log2c null -log2g null train
    expect_error 'needs --results' svm-grid --resume train
    expect_error 'one of accuracy, balanced' svm-grid --metric speed train
    expect_error 'two classes' svm-grid --metric auc train
    expect_error 'only for regression' svm-grid --metric mse train
}
check 'refuses searches that make no sense' refuses

# At the smallest C, all 40 rows get the label of the 30.
metrics() {
    awk 'BEGIN { for (i = 0; i < 40; i++) print i % 4 != 0, "1:" (i % 4 != 0) + i / 100 }' >train
    for pair in accuracy=75.0 balanced=50.0 f1=85.7143; do
        svm-grid -q -t 0 -log2c -20,-20,1 -log2g null --metric "${pair%=*}" train >log
        expect_equal "$(cut -d ' ' -f 2 log)" "${pair#*=}"
    done
    svm-grid -q -t 0 -log2c 3,3,1 -log2g null --metric auc train >log
    expect_equal "$(cat log)" '8.0 100.0'
}
check '--metric' metrics

notes_edges() {
    scaled breast-cancer 100
    svm-grid -log2c -9,-1,8 -log2g 8,-16,-8 train >log 2>notes
    expect_line 'best C is the largest tried, on the edge' notes
    expect_no_line gamma notes
}
check 'says when the best point is on an edge' notes_edges

resumes() {
    scaled breast-cancer 100
    grid -e 1e-6 --results whole --resume train >whole.log
    head -n 6 whole | head -c -9 >part # cut inside the fifth point
    grid -e 1e-6 --results part --resume train >log
    expect_equal "$(grep -c '^\[resumed\]' log) $(grep -c '^\[local\]' log)" '4 8'
    expect_equal "$(sort part)" "$(sort whole)"
    expect_equal "$(tail -n 1 log)" "$(tail -n 1 whole.log)"
    grid -e 1e-6 --results part --resume train >log
    expect_no_line local log
    grid -e 1e-6 --results part --resume -log2c -1,7,2 train >log
    expect_equal "$(grep -c '^\[local\]' log) $(wc -l <part)" '3 16'
    grid --results part train >log
    expect_equal "$(wc -l <part)" 13
}
check '--resume goes on from a table that was cut short' resumes

resumes_only_its_own() {
    scaled breast-cancer 100
    grid --results table train >log
    cp table copy
    sed '50s/ 1:0/ 1:1/' train >changed
    seq 100 >weights
    expect_error 'other data' grid --results table --resume changed
    expect_error 'other data' grid --results table --resume --weights weights train
    for options in '-v 4' '-t 1' '-t 0' '--seed 2' '-w1 2' '--metric f1' '-e 0.1'; do
        # shellcheck disable=SC2086
        expect_error 'other options' grid --results table --resume $options train
    done
    expect_same table copy
    expect_error 'not a table' grid --results test --resume train
}
check '--resume refuses other data and other options' resumes_only_its_own

resumes_like_grid_py() {
    scaled breast-cancer 100
    expect_error "can't open train.out" grid -resume train
    echo 'log2c=3.0 log2g=-1.0 rate=100.0' >train.out
    grid -resume train >log
    expect_equal "$(tail -n 1 log) $(wc -l <train.out)" '8.0 0.5 100.0 12'
    echo 'my predictions' >train.out
    grid train >log 2>notes
    expect_line 'train.out .* left alone' notes
    expect_equal "$(cat train.out)" 'my predictions'
}
check "-resume reads grid.py's file, and no other file is taken for it" resumes_like_grid_py

plots() {
    need python3
    scaled breast-cancer 100
    name=$(printf '<b>&"\303\251\377\001')
    mv train "$name"
    grid -q --results table --plot map.svg -png map.png "$name" >best
    python3 - >texts <<'END'
import struct, xml.etree.ElementTree as tree, zlib
for text in tree.parse("map.svg").iter("{http://www.w3.org/2000/svg}text"):
    print(ascii(text.text))
png, chunks = open("map.png", "rb").read()[8:], {}
while png:
    end = 8 + int.from_bytes(png[:4], "big")
    assert zlib.crc32(png[4:end]) == int.from_bytes(png[end : end + 4], "big")
    chunks[png[4:8]], png = png[8:end], png[end + 4 :]
width, height = struct.unpack(">II", chunks[b"IHDR"][:8])
assert len(zlib.decompress(chunks[b"IDAT"])) == height * (1 + 3 * width)
END
    expect_line "^'<b>&\".xe9.ufffd.ufffd: accuracy" texts
    expect_line "^'log2 gamma'" texts
    awk 'NR > 1 { printf "%.2f\n", $5 }' table >scores
    while read -r score; do expect_line "^'$score'" texts; done <scores
}
check 'plots are well-formed, with every score and any file name' plots

finish
