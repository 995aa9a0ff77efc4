#!/bin/sh
# Usage: netlib.sh DIRECTORY TYPE EXPECT
#
# Runs the Fortran and CBLAS Level 3 testers for one type under EXPECT, a command
# that ends in expect_calls.py.
set -eu
directory=$1 type=$2 expect=$3

families='gemm symm syrk syr2k trmm trsm'
case $type in [cz]) families="$families hemm herk her2k" ;; esac
counts='' routines=0
for family in $families; do
  counts="$counts $type$family=some $type$family:invalid=some"
  routines=$((routines + 1))
done

run() {
  # The CBLAS testers need the reference library's RowMajorStrg.
  # shellcheck disable=SC2086,SC2016
  $expect $counts others -- sh -c 'LD_LIBRARY_PATH=$0${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec accel run "$0/$1"' \
    "$directory" "$1" <"$directory/$2"
}

passed() {
  ! grep -E 'FAIL|SUSPECT|FATAL|\*\*\*' "$1" &&
    [ "$(grep -c 'PASSED THE TESTS OF ERROR-EXITS' "$1")" = "$routines" ] &&
    [ "$(grep -c 'PASSED.*COMPUTATIONAL TESTS' "$1")" = "$2" ]
}

run "xblat3$type" "${type}blat3.in"
passed "${type}blat3.out" "$routines"
run "x${type}cblat3" "${type}in3" >cblas.out
passed cblas.out $((2 * routines))
