subroutine work(total)
  integer :: total
  total = total + 1
end subroutine

program app
  integer :: i, total = 0
  do i = 1, 100
    call work(total)
  end do
end program
