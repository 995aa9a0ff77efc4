! dgemm calls from Fortran, with sizes that the compiler cannot know.
subroutine repeat(calls, count, times) bind(c)
  use iso_c_binding
  implicit none
  type, bind(c) :: gemm
    character(c_char) :: letter, transa, transb
    integer(c_int) :: m, n, k, lda, ldb, ldc
    type(c_ptr) :: alpha, beta, a, b, c
  end type
  integer(c_int), value :: count, times
  type(gemm), intent(in) :: calls(count)
  real(c_double), pointer :: alpha, beta, a, b, c
  integer :: round, i

  do round = 1, times
    do i = 1, count
      associate (g => calls(i))
        call c_f_pointer(g%alpha, alpha)
        call c_f_pointer(g%beta, beta)
        call c_f_pointer(g%a, a)
        call c_f_pointer(g%b, b)
        call c_f_pointer(g%c, c)
        call dgemm(g%transa, g%transb, g%m, g%n, g%k, alpha, a, g%lda, &
                   b, g%ldb, beta, c, g%ldc)
      end associate
    end do
  end do
end subroutine
