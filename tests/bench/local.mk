shell_tests += tests/bench/scripts.sh
