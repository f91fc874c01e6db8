subroutine add_square(total, i)
    integer :: total, i
    total = total + i * i
end subroutine

program squares
    integer :: total = 0, i
    do i = 1, 7
        call add_square(total, i)
    end do
    print '(i0)', total
end program
