# shellcheck shell=bash disable=SC2154
# The stages of tests/run that build for another machine: aarch64, and an old glibc.

# Unpacks arm64 libraries into the build folder, which leaves the system's own packages alone.
# With links to the cross compiler's libc, that folder is the emulator's root.
fetch_arm64_libraries() (
    mkdir -p "$1/lists/partial" && cd "$1" || exit
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD"
        -o Dir::State::status=/dev/null)
    "${apt[@]}" update || true # a source without arm64 fails; the download decides
    "${apt[@]}" download libcmocka-dev libcmocka0 libiberty-dev libmsgpack-dev libdw-dev \
        libelf-dev libunwind-dev libunwind8 libbz2-1.0 liblzma5 libzstd1 zlib1g || exit
    "${apt[@]}" download libdw1t64 libelf1t64 2>/dev/null ||
        "${apt[@]}" download libdw1 libelf1 || exit
    "${apt[@]}" download libmsgpack-c-dev 2>/dev/null || true # where the other is transitional
    for package in ./*.deb; do
        dpkg -x "$package" . || exit
    done
    cp -asf /usr/aarch64-linux-gnu/lib .
)

stage_aarch64() {
    local root=$work/arm64
    local libraries=$root/usr/lib/aarch64-linux-gnu
    if ! command -v aarch64-linux-gnu-gcc >/dev/null ||
        { [ ! -e "$libraries/libdw.so" ] && ! fetch_arm64_libraries "$root"; }; then
        echo "SKIPPED: no aarch64 cross compiler, or no arm64 packages to be had"
        return
    fi
    local emulator=(qemu-aarch64 -L "$root")
    build aarch64 all -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
        -DACCELTAP_TESTS=${#full[@]} \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_LIBRARY_PATH="$libraries" \
        -DUNWIND_INCLUDE="$root/usr/include/aarch64-linux-gnu" \
        -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$libraries:$root/lib/aarch64-linux-gnu" \
        -DCMAKE_CROSSCOMPILING_EMULATOR="$(IFS=';' && echo "${emulator[*]}")"
    if [ ${#full[@]} != 0 ]; then
        unit_tests aarch64
        QEMU_PAGESIZE=65536 unit_tests aarch64
    fi
    # Emulation is slow, so without --full it runs only what depends on the architecture.
    local chosen='test_interposition or test_host_state or test_hook.py or test_stacks.py or'
    chosen+=' test_cuda_driver_meaning or test_released_formats or test_plugin or test_getters'
    [ ${#full[@]} = 0 ] || chosen=
    system_tests aarch64 --emulator "${emulator[*]}" --cc aarch64-linux-gnu-gcc \
        --cxx aarch64-linux-gnu-g++ -k "$chosen"
    [ ${#full[@]} = 0 ] || pytest_on aarch64 tests/system/python --full --emulator "${emulator[*]}" \
        --cc aarch64-linux-gnu-gcc
}

# Builds against glibc 2.28, and runs the command and the mock's hosts on that release's own loader.
stage_old_glibc() {
    local prefix=$work/glibc-2.28
    local root=$prefix/x86_64-conda-linux-gnu/sysroot libdw=$prefix/lib/libdw.so
    if [ "$(uname -m)" != x86_64 ] || { [ ! -e "$libdw" ] && ! command -v micromamba >/dev/null; }; then
        echo "SKIPPED: this needs x86-64, and micromamba to fetch conda-forge's sysroot_linux-64"
        return
    fi
    [ -e "$libdw" ] || micromamba create -q -y -p "$prefix" -c conda-forge 'sysroot_linux-64=2.28' \
        libgcc elfutils libunwind
    local flags="--sysroot=$root -B$root/usr/lib64 -L$root/lib64 -idirafter /usr/include"
    local loader="-Wl,--dynamic-linker=$root/lib64/ld-linux-x86-64.so.2,--allow-shlib-undefined"
    # The old kind of path, which also serves the preloaded library.
    loader+=",--disable-new-dtags,-rpath,$root/lib64:$prefix/lib"
    build old_glibc all -DACCELTAP_TESTS=OFF -DCMAKE_C_COMPILER=gcc -DCMAKE_C_FLAGS="$flags" \
        -DCMAKE_EXE_LINKER_FLAGS="$loader" -DCMAKE_DISABLE_FIND_PACKAGE_OpenCL=ON \
        -DCMAKE_LIBRARY_PATH="$prefix/lib;/usr/lib/x86_64-linux-gnu" \
        -DCMAKE_INCLUDE_PATH="$prefix/include"
    # There is no C++ library for this glibc, and its libpthread is initialised in our first place.
    system_tests old_glibc -m 'not native' --cc "gcc $flags $loader" \
        -k 'not exception and not (destructors_of_a_linked_library and unversioned)'
}
