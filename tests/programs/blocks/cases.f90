! A line that ends in a number is entered so often.
program cases
  integer :: i, j, total
  total = 0
  do i = 1, 10              ! // 11
    select case (i)
    case (1:3)
      total = total + 1     ! // 3
    case (5)
      total = total + 2     ! // 1
    case default
      total = total + 3     ! // 6
    end select
    do j = 1, i - 3         ! // [inner] 38
      total = total + j     ! // 28
    end do
  end do
  print *, total            ! // 1
end program
