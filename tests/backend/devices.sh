#!/bin/sh
# Any listed device can be chosen, and the kernels are built for that one.
. "$(dirname "$0")/../support/lib.sh"

each_listed_device_works() {
    export POCL_DEVICES='pthread basic'
    dataset breast-cancer
    svm-train -q --device cpu -g 0.0001 breast-cancer.train model
    svm-predict -q --device cpu breast-cancer.test model wanted
    svm-train --list-devices | grep -o 'opencl:[0-9]*' >devices
    [ "$(wc -l <devices)" -ge 2 ] || skip 'PoCL is not installed'
    for device in $(head -n 2 devices); do
        svm-predict -q --timing --device "$device" breast-cancer.test model got 2>stderr
        expect_same got wanted
        name=$(sed 's/.* device=//' stderr)
        svm-train --list-devices | grep -w "$device" | grep -F -- "$name" ||
            fail "$device ran on $name"
    done
}

check 'each listed device works' each_listed_device_works
finish
