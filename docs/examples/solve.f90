! Solves a dense system with LAPACK, and checks the answer. The size is the
! first argument. Nothing here knows about accel or GPUs.
program solve
  implicit none
  double precision, allocatable :: a(:, :), lu(:, :), b(:), x(:)
  double precision :: residual
  integer, allocatable :: pivots(:)
  integer :: n = 2000, i, j, info
  integer(8) :: state = 1
  character(20) :: argument

  if (command_argument_count() > 0) then
    call get_command_argument(1, argument)
    read (argument, *) n
  end if

  allocate (a(n, n), pivots(n))
  do j = 1, n
    do i = 1, n
      state = mod(state * 48271, 2147483647_8)
      a(i, j) = state / 2147483647d0 - 0.5d0
    end do
  end do
  b = sum(a, dim=2)

  lu = a
  x = b
  call dgesv(n, 1, lu, n, pivots, x, n, info)

  ! HPL's measure, for which anything below 16 passes.
  residual = maxval(abs(matmul(a, x) - b)) / &
             (epsilon(1d0) * n * maxval(sum(abs(a), dim=2)) * maxval(abs(x)))
  print '(a, i0, a, es23.16)', 'n = ', n, ', scaled residual =', residual
  if (info /= 0 .or. .not. residual < 16) error stop 'the answer is wrong'
  print '(a)', 'the answer is right'
end program
