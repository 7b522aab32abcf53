# shellcheck shell=bash
# What tests/fresh/run has its user do in a fresh root. The argument names the step.
set -euo pipefail

repository=file:///srv/acceltap.git
clpeak_calls=100056

apt_install() {
    sudo DEBIAN_FRONTEND=noninteractive apt-get -qq install -y "$@" >/dev/null
}

in_empty_folder() {
    cd "$(mktemp -d "$HOME/my run.XXXXXX")"
}

# shows TEXT COMMAND...
shows() {
    local output
    if ! output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
        printf '%s\n%s\n' "$output" "FAILED: expected '$1' from: ${*:2}"
        return 1
    fi
}

has_every_call() {
    [ "$(find . -name calls.csv -exec cat {} + | wc -l)" = $((clpeak_calls + 1)) ]
}

# profiles_clpeak PREFIX
profiles_clpeak() {
    in_empty_folder
    shows '100,056 calls, 0 failed, 0 lost' "$1/bin/acceltap" run --level stacks -o out -- \
        clpeak --kernel-latency
    has_every_call
    shows clpeak "$1/bin/acceltap" report --by caller out
    shows --device-time env PATH="$1/bin:$PATH" man acceltap-run
    echo '#include <acceltap.h>' >user.c
    shows acceltap.h sh -c "cpp -M user.c $(PKG_CONFIG_PATH=$1/share/pkgconfig pkg-config --cflags acceltap)"
}

step_demo() {
    git clone -q $repository "my projects/acceltap"
    cd "my projects/acceltap"
    shows small-copies tools/demo/run
}

step_source_install() {
    cd "my projects/acceltap"
    cmake --install build --prefix "$HOME/my tools" >/dev/null
    apt_install --no-install-recommends file clpeak man-db pkg-config
    (cd build && cpack -B ~/packages >/dev/null)
    rm -rf ~/"my projects"
    profiles_clpeak "$HOME/my tools"
}

step_lone_library() {
    sudo apt-get -qq update
    apt_install --no-install-recommends clpeak pocl-opencl-icd man-db pkg-config cpp
    tar xf /srv/acceltap*.tar.gz --wildcards --strip-components=2 '*/lib/libacceltap.so'
    in_empty_folder
    shows 'Kernel launch latency' env LD_PRELOAD="$HOME/libacceltap.so" clpeak --kernel-latency
    has_every_call
}

step_deb() {
    apt_install /srv/acceltap*.deb
    profiles_clpeak /usr
    sudo dpkg --purge acceltap >/dev/null
}

step_tarball() {
    mkdir "my tools"
    tar xf /srv/acceltap*.tar.gz --strip-components=1 -C "my tools"
    profiles_clpeak "$HOME/my tools"
}

step_test_suite() {
    git clone -q $repository "my tests/acceltap"
    cd "my tests/acceltap"
    tests/run | tee ~/log
    grep -q 'SKIPPED.*CUDA toolkit' ~/log
}

"step_$1"
