# The system tests compile their own hosts: see system/harness.py.
add_subdirectory(unit)
add_subdirectory(bench)
