module solver
contains
  subroutine relax(total)
    integer :: total
    total = total + 1
  end subroutine
end module

subroutine report(total)
  integer :: total
  print '(i0)', total
end subroutine

program simulate
  use solver
  integer :: i, total = 0
  do i = 1, 7
    call relax(total)
  end do
  call report(total)
end program
