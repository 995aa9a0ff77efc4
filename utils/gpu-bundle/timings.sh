#!/usr/bin/env bash
# The card's rates, and accel beside its peers. run sources this.
#
# Every contender has made the same calls once before it is timed. Times are held
# as whole microseconds, since bash has no other numbers.
# shellcheck disable=SC2154,SC2034,SC2317 # Variables are shared, and functions are passed by name.

# show TITLE SECONDS COMMAND...
# A step whose output is a table.
show() {
  is_chosen "$1" || return 0
  say
  if attempt "$@"; then
    say "$(<"$log")"
    verdict ok "$1"
  else
    give_up $?
  fi
}

micro() {
  local fixed
  printf -v fixed '%.6f' "$1" 2>/dev/null && echo $((10#${fixed/./} > 0 ? 10#${fixed/./} : 1))
}
milli() { printf '%d.%02d' $(($1 / 1000)) $(($1 % 1000 / 10)); }
ratio() { printf '%d.%02d' $(($1 / $2)) $(($1 * 100 / $2 % 100)); }

triangles() {
  local routine times
  echo "Milliseconds for cuSOLVER's Cholesky of order $order. The model has one time for both triangles."
  for routine in dpotrf dpotrf-upper; do
    times=$("$work/libexec/solver-bench" resident $routine "$order") || return
    printf '  %-14s %9s\n' "${routine/%dpotrf/dpotrf-lower}" "$(milli "$(micro "${times% *}")")"
  done
}

measure_rates() {
  local subject
  for subject in start-up link rows packing kernels registration; do
    show "rates: $subject" 30 "$work/libexec/gpu-rates" $subject "$order"
  done
  if [[ -z $no_solver ]]; then
    show 'rates: Cholesky' 30 triangles
  else
    skip 'rates: Cholesky' "$no_solver"
  fi
}

# The first figure on the last line of them.
last_time() { micro "$(grep -E '^[0-9]+\.[0-9]+( |$)' "$log" | tail -n 1 | cut -d ' ' -f 1)"; }

on_device() { preloaded "$@" && ran_on_device; }

# time_accel TITLE SECONDS [SETTING...] COMMAND...
# Sets spent and cell. So do the next two.
time_accel() {
  spent='' cell=-
  if attempt "$1" "$2" on_device "${@:3}"; then
    spent=$(last_time) cell=$(milli "$spent")
    verdict ok "$1"
  else
    give_up $?
  fi
}

# time_peer TITLE SECONDS COMMAND...
# A peer that fails is no failure of accel's, and no win either. One that
# runs out of time might have been the best, so it sets unfinished.
time_peer() {
  spent='' cell=error
  if attempt "$@"; then
    spent=$(last_time) cell=$(milli "$spent")
  elif (($? == 2)) || [[ $status == hung ]]; then
    cell=unfinished unfinished=1
  fi
}

# time_nvblas TITLE SECONDS COMMAND...
# The best of two tile sizes. If any call went to the CPU, the cell says so and
# spent is empty.
time_nvblas() {
  local nvblas=${cublas%/*}/libnvblas.so.${cublas##*.so.} tile best='' on_cpu=''
  spent='' cell=absent
  [[ -e $nvblas ]] || return 0
  ln -sf "$(realpath "$nvblas")" "$work/libnvblas.so"
  for tile in 2048 4096; do
    printf '%s\n' "NVBLAS_CPU_BLAS_LIB $work/lib/libhost-blas.so" 'NVBLAS_GPU_LIST 0' \
      "NVBLAS_TILE_DIM $tile" NVBLAS_AUTOPIN_MEM_ENABLED >"$work/nvblas.conf"
    time_peer "$1, tiles of $tile" "$2" env NVBLAS_CONFIG_FILE="$work/nvblas.conf" \
      LD_LIBRARY_PATH="${cublas%/*}:$LD_LIBRARY_PATH" LD_PRELOAD="$work/libnvblas.so" "${@:3}"
    [[ -n $spent ]] || continue
    if grep -q '^host-blas: ' "$log"; then
      on_cpu="$cell(CPU)"
    elif [[ -z $best ]] || ((spent < best)); then
      best=$spent
    fi
  done
  spent=$best
  [[ -z $best$on_cpu ]] || cell=${on_cpu}
  [[ -z $best ]] || cell=$(milli "$best")
}

# gain OURS PEER...
# How many times faster accel is than the best peer that has a time.
gain() {
  local ours=$1 best='' peer
  for peer in "${@:2}"; do
    [[ -z $peer ]] || { [[ -n $best ]] && ((best <= peer)); } || best=$peer
  done
  if [[ -n $ours && -n $best && -z $unfinished ]]; then echo "$(ratio "$best" "$ours")x"; else echo -; fi
}

row() {
  say "$(printf '%-26s' "$1" && printf ' %12s' "${@:2}")"
  unfinished=''
}

compare_numpy() {
  is_chosen 'NumPy and SciPy' || return 0
  may_run_out=1
  say
  local script=("$python" "$work/share/numpy_ops.py" "$numpy_order") name ours theirs
  if [[ -z $python ]] || ! attempt 'finding NumPy' 20 "$python" -c 'import numpy'; then
    skip 'NumPy and SciPy' 'NumPy is not installed'
    return
  fi
  attempt 'NumPy and SciPy on the host' 70 "${script[@]}" || {
    skip 'NumPy and SciPy' "on the host, $cause"
    return
  }
  cp "$log" "$work/on-host"
  attempt 'NumPy and SciPy under accel run' 50 offloaded LD_PRELOAD="$work/lib/libaccel-preload.so" \
    ACCEL_OFFLOAD=auto ACCEL_THRESHOLD=$((numpy_order / 2)) "${script[@]}" || {
    give_up $?
    return
  }
  if ! grep -q '"device_calls": [1-9]' "$report"; then
    verdict FAIL "$title" 'no call ran on the device'
    return
  fi
  say "Milliseconds for NumPy and SciPy at order $numpy_order, with offload forced and nothing resident."
  row '' host 'accel run' gain
  while read -r name ours; do
    ours=$(micro "$ours") theirs=$(micro "$(sed -n "s/^$name //p" "$work/on-host")")
    row "$name" "$(milli "$theirs")" "$(milli "$ours")" "$(gain "$ours" "$theirs")"
  done < <(grep -E '^(numpy|scipy)\.[a-z_]+ [0-9.]+$' "$log")
  verdict ok "$title"
}

compare_patterns() {
  is_chosen patterns || return 0
  may_run_out=1
  say
  say 'Milliseconds for a whole pattern, by residency. The gain is that of auto over the best'
  say 'peer that computed on the card, and its target is 4.'
  row pattern NVBLAS cublasXt off auto always gain
  local pattern name size residency cells peers ours
  for pattern in "${patterns[@]}"; do
    read -r name size <<<"$pattern"
    time_nvblas "patterns: $pattern, NVBLAS" 25 "$work/libexec/patterns" "$name" "$size" 2
    cells=("$cell") peers=("$spent") spent='' cell=-
    case $name in
    chain) time_peer "patterns: $pattern, cublasXt" 30 "$work/libexec/gpu-bench" xt "$size" "$size" "$size" 0 20 ;;
    fixed) time_peer "patterns: $pattern, cublasXt" 30 "$work/libexec/gpu-bench" xt "$size" 128 256 0 20 ;;
    esac
    cells+=("$cell") peers+=("$spent")
    for residency in off auto always; do
      time_accel "patterns: $pattern, $residency" 30 ACCEL_RESIDENCY=$residency \
        "$work/libexec/patterns" "$name" "$size" 2
      cells+=("$cell")
      [[ $residency != auto ]] || ours=$spent
    done
    row "$pattern" "${cells[@]}" "$(gain "$ours" "${peers[@]}")"
  done
}

# compare_products SECONDS SHAPE...
compare_products() {
  is_chosen dgemm || return 0
  may_run_out=1
  say
  say "Milliseconds a dgemm from pageable memory. 'copy' is copy, compute, copy, 'resident' is cuBLAS on"
  say "data that is on the card, and 'all' is accel on every card. The gain is over the better of"
  say 'NVBLAS and cublasXt where they computed on the card, and its target is 2.'
  row dgemm accel NVBLAS cublasXt copy resident all gain
  local shape sizes name contender cells peers ours
  for shape in "${@:2}"; do
    read -ra sizes <<<"$shape"
    name="${sizes[0]}x${sizes[1]}x${sizes[2]} beta ${sizes[3]}"
    time_accel "dgemm $name" "$1" "$work/libexec/gpu-bench" blas "${sizes[@]}"
    cells=("$cell") ours=$spent
    time_nvblas "dgemm $name, NVBLAS" "$1" "$work/libexec/gpu-bench" blas "${sizes[@]}"
    cells+=("$cell") peers=("$spent")
    for contender in xt copy resident; do
      time_peer "dgemm $name, $contender" "$1" "$work/libexec/gpu-bench" $contender "${sizes[@]}"
      cells+=("$cell")
      [[ $contender != xt ]] || peers+=("$spent")
    done
    cell=-
    ((cards == 1)) || time_accel "dgemm $name, all cards" "$1" ACCEL_DEVICES="$(seq -s , 0 $((cards - 1)))" \
      "$work/libexec/gpu-bench" blas "${sizes[@]}"
    row "$name" "${cells[@]}" "$cell" "$(gain "$ours" "${peers[@]}")"
  done
}

# The settings that take a call by each route, with the contender of gpu-bench.
route_command() {
  local hosts=$work/lib/libaccel-preload.so:$work/lib/libhost-blas.so:$work/lib/libno-lapack.so
  contender=blas settings=(ACCEL_REQUIRE_DEVICE=0)
  case $1 in
  staged) settings+=(ACCEL_PINNED_MEMORY=0) ;;
  pinned) contender=pinned ;;
  heap) settings+=(LD_PRELOAD="$work/lib/libaccel-heap.so:$hosts") ;;
  required) settings=(LD_PRELOAD="$work/lib/libaccel-heap.so:$hosts") ;;
  esac
}

# compare_routes_on TITLE [BINDING...]
compare_routes_on() {
  local shape sizes name route contender settings cells peers ours n=${solver_orders[-1]}
  row "$1" NVBLAS cublasXt staged default pinned heap required gain
  for shape in "${shapes[0]}" "${shapes[-1]}"; do
    read -ra sizes <<<"$shape"
    name="${sizes[0]}x${sizes[1]}x${sizes[2]} beta ${sizes[3]}"
    time_nvblas "routes: $name, $1, NVBLAS" 20 "${@:2}" "$work/libexec/gpu-bench" blas "${sizes[@]}"
    cells=("$cell") peers=("$spent")
    time_peer "routes: $name, $1, cublasXt" 30 "${@:2}" "$work/libexec/gpu-bench" xt "${sizes[@]}"
    cells+=("$cell") peers+=("$spent")
    for route in staged default pinned heap required; do
      route_command $route
      time_accel "routes: $name, $1, $route" 20 "${settings[@]}" "${@:2}" \
        "$work/libexec/gpu-bench" "$contender" "${sizes[@]}"
      cells+=("$cell")
      [[ $route != heap ]] || ours=$spent
    done
    row "$name" "${cells[@]}" "$(gain "$ours" "${peers[@]}")"
  done
  [[ -z $no_solver ]] || return 0
  cells=(- -)
  for route in staged default pinned heap required; do
    route_command $route
    cell=-
    [[ $route == pinned ]] || time_accel "routes: dgetrf $n, $1, $route" 30 "${settings[@]}" "${@:2}" \
      "$work/libexec/solver-bench" lapack dgetrf "$n"
    cells+=("$cell")
  done
  row "getrf $n" "${cells[@]}" -
}

compare_routes() {
  is_chosen routes || return 0
  may_run_out=1
  say
  say "Milliseconds a call by each route: with nothing pinned, with no option, from memory that the program"
  say 'has pinned, with the pinned heap, and with ACCEL_REQUIRE_DEVICE too. The gain is that of the heap'
  say 'over the better peer, and its target on one core is 3.'
  compare_routes_on 'all cores'
  if command -v taskset >/dev/null; then
    compare_routes_on 'one core' taskset -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)"
  else
    skip 'routes: one core' 'taskset is not installed'
  fi
}

compare_solvers() {
  is_chosen solvers && [[ -z $no_solver ]] || return 0
  may_run_out=1
  say
  say 'Milliseconds a call: accel from pageable memory, cuSOLVER on resident data, and moving the'
  say 'matrix there and back from pinned memory. The ratio is the first over the sum of the others,'
  say 'and its target is 1.2 at n = 16384.'
  row LAPACK accel resident transfers ratio
  local n routine ours cells moving
  for n in "${solver_orders[@]}"; do
    for routine in dpotrf dgetrf dsyevd; do
      time_accel "solvers: $routine $n" 80 ACCEL_RESIDENCY=auto "$work/libexec/solver-bench" lapack $routine "$n"
      cells=("$cell") ours=$spent
      time_peer "solvers: $routine $n, cuSOLVER" 80 "$work/libexec/solver-bench" resident $routine "$n"
      cells+=("$cell")
      if [[ -n $ours && -n $spent ]]; then
        moving=$(micro "$(tail -n 1 "$log" | cut -d ' ' -f 2)")
        cells+=("$(milli "$moving")" "$(ratio "$ours" $((spent + moving)))")
      fi
      row "$routine $n" "${cells[@]}"
    done
  done
}

bench() {
  if ! ACCEL_BACKEND=cuda "$work/libexec/accel-machine" bench --blas="$GPU_CHECK_BLAS" \
    --max-size=$((order / 2)) --output="$out/profile.json" --plot="$work/plot.svg" >"$work/bench" 2>&1; then
    cat "$work/bench"
    return 1
  fi
  grep -A 3 '^device  ' "$work/bench"
}

save_profile() {
  may_run_out=1
  show 'accel bench' 60 bench
}
