#!/usr/bin/env bash
# Whether the card computes rightly. run sources this.
# shellcheck disable=SC2154,SC2317 # Variables are shared, and functions are passed by name.

# doctor ARGUMENT...
# The findings are lines of JSON. Their problems come last, to be shown.
doctor() {
  ACCEL_BACKEND=cuda "$work/libexec/accel-machine" "$@" | tee "$work/findings"
  local ended=$?
  ! grep '"status": "problem"' "$work/findings" | sed 's/.*"text": "//; s/", "remedy": "/; /; s/".*//' | grep . &&
    return $ended
}

plain_doctor() { doctor doctor && grep -o 'dgemm of order[^"]*' "$work/findings"; }

full_doctor() {
  ACCEL_DEVICES=0 doctor certify "$GPU_CHECK_BLAS" '' || return
  sed -n 's/.*"device 0, \([a-z ]*: [0-9]* right\).*/\1/p' "$work/findings" | paste -s -d , | sed 's/,/, /g' | grep .
}

# level3 SETTING... -- ARGUMENT...
level3() {
  local settings=()
  while [[ $1 != -- ]]; do settings+=("$1") && shift; done
  preloaded "${settings[@]}" "$work/libexec/level3-check" "$work"/lib/libhost-blas.so{,} progress=1 "${@:2}" &&
    ran_on_device
}

# The stand-in for LAPACK fails every call but a query, so a right result is the device's.
# lapack RESIDENCY ARGUMENT...
lapack() {
  preloaded ACCEL_RESIDENCY="$1" "$work/libexec/lapack-check" "$work/lib/libno-lapack.so" \
    suffix=_64_ bits=64 device=1 progress=1 "${@:2}" && ran_on_device
}

no_residency() {
  echo 'Nothing was resident. Was accel built without xxHash?'
  return 1
}

# expect_hits KIND COMMAND...
# On a coherent card, operands are read in place instead.
expect_hits() {
  "${@:2}" || return
  local hits=$(($(from_report "$1_hits") + $(from_report in_place_hits)))
  echo "$hits operands were found on the card"
  ((hits > 0)) || no_residency
}

# pattern RESIDENCY PROGRAM ARGUMENT...
pattern() {
  offloaded ACCEL_RESIDENCY="$1" "$work/libexec/$2" "${@:3}" && ran_on_device &&
    echo "$(grep -o '"name": "[a-z]*", "device_calls": [0-9]*' "$report" | tr -d '":,' | cut -d ' ' -f 2,4 | paste -s -d ' ') on the device"
}

batch() {
  pattern off with-pass batch 48 && [[ $(from_report batched_calls) == 20 ]] && echo '20 calls in one batch'
}

# Four processes at once on one card, told of each other as mpirun would tell them.
ranks() {
  local rank ids=() wrong=0
  for rank in 0 1 2 3; do
    preloaded OMPI_COMM_WORLD_{,LOCAL_}RANK=$rank OMPI_COMM_WORLD_LOCAL_SIZE=4 \
      "$work/libexec/level3-check" "$work"/lib/libhost-blas.so{,} cases=5 seed=$rank &
    ids+=($!)
  done
  for rank in 0 1 2 3; do
    wait "${ids[rank]}" && ran_on_device "$report.$rank" || wrong=1
  done
  return $wrong
}

last_thread() {
  # A tuned BLAS has threads of its own, which would keep any program alive.
  preloaded GPU_CHECK_BLAS="$work/lib/libplain-blas.so" "$work/libexec/patterns" chain 64 1 pthread_exit && ran_on_device &&
    echo "the driver's threads did not keep it alive"
}

# Hostile operands are seldom used twice, so these steps show residency by hashing.
expect_hashing() {
  "$@" || return
  (($(from_report hashed_bytes) + $(from_report in_place_hits) > 0)) || no_residency
}

expect_direct() {
  "$@" || return
  local copied moved=$(($(from_report bytes_to_device) + $(from_report bytes_from_device)))
  copied=$(from_report bytes_copied_by_host)
  grep '"pinning_problem"' "$report"
  echo "the host copied $copied of $moved bytes"
  ((copied < moved))
}

# Its children compute on the host, and write reports of their own.
seeded_heap() {
  offloaded LD_PRELOAD="$work/lib/libaccel-heap.so:$work/lib/libaccel-preload.so:$work/lib/libhost-blas.so" \
    ACCEL_REQUIRE_DEVICE=0 ACCEL_PINNED_MEMORY=24M "$work/libexec/heap-check" 1 "$((large * 2))"
}

check_pinning() {
  check 'pinned by the program, hostile' 40 expect_direct level3 -- \
    pinned=1 cases=2 min=370 max=400 routines=sgemm,dgemm,dsyrk,cherk,dsymm,dtrsm
  check 'pinned heap, seeded' 60 expect_direct seeded_heap
  [[ -n $no_solver ]] || check 'pinned factorisations, hostile' 40 expect_direct lapack off \
    pinned=1 cases=2 min=370 max=400 routines=dpotrf,cpotrf,dgetrf,sgeqrf
}

check_blas() {
  check 'BLAS, hostile operands' 40 level3 -- cases=40
  check 'BLAS, hostile, out of core' 40 level3 ACCEL_DEVICE_MEMORY=12K -- cases=10 seed=2
  check 'BLAS, several tiles' 60 level3 -- cases=1 seed=3 min=$((large * 3 / 4)) max="$large"
  # Kernels that read in place may read whole cache lines, so nothing is unmapped.
  check 'BLAS, hostile, resident' 40 expect_hashing level3 ACCEL_RESIDENCY=always -- \
    cases=10 seed=5 min=20 max=90 holes=0
  check 'four ranks on a card' 40 ranks
  if ((cards > 1)); then
    check "split over $cards cards" 60 level3 ACCEL_DEVICES="$(seq -s , 0 $((cards - 1)))" -- \
      cases=1 seed=6 min=500 max=600 routines=dgemm,zherk,ssymm,dtrsm
  else
    skip 'split over several cards' 'there is one'
  fi
}

check_programs() {
  check 'resident, by fingerprint' 20 expect_hits fingerprinted preloaded \
    ACCEL_RESIDENCY=always "$work/libexec/patterns" chain 512
  check 'main ends with pthread_exit' 20 last_thread
  if [[ ! -x $work/libexec/with-pass ]]; then
    skip 'programs linked by accelcxx' 'this build has no LLVM tools'
    return
  fi
  check 'a program linked by accelcxx' 20 pattern off relinked cholesky 1000
  check 'a program built with the pass: resident, by proof' 20 \
    expect_hits proved pattern always with-pass chain 512
  check 'a program built with the pass: a batch' 20 batch
}

check_card() {
  say
  check 'accel doctor' 40 plain_doctor
  rm -f "$work/findings"
  check 'accel doctor --full' 170 full_doctor
  local unchecked
  unchecked=$(sed -n '/"unchecked"/s/.*"text": "\([^"]*\).*/\1/p' "$work/findings" 2>/dev/null | cut -c 1-160)
  [[ -z $unchecked ]] || skip 'accel doctor --full, in part' "$unchecked"
  check_blas
  check_programs
  check_pinning
  if [[ -n $no_solver ]]; then
    skip LAPACK "$no_solver"
    return
  fi
  check 'LAPACK, hostile, all flags' 40 lapack off cases=36 max=$((large / 10))
  check 'LAPACK, hostile, large' 60 lapack off cases=2 seed=2 min=$((large * 3 / 4)) max="$large"
  check 'LAPACK, hostile, resident' 40 expect_hashing lapack always cases=4 seed=3 min=20 max=40
}
