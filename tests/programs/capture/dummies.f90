! Fortran passes by reference unless it is told otherwise.
real(8) function solve(n, tolerance, steps, weights, label, last)
  integer, intent(in) :: n, last
  real(8), intent(in) :: tolerance, weights(3)
  integer, value :: steps
  character(*), intent(in) :: label
  solve = n * tolerance + steps + weights(2) + len(label) + last
end function

program dummies
  interface
    real(8) function solve(n, tolerance, steps, weights, label, last)
      integer, intent(in) :: n, last
      real(8), intent(in) :: tolerance, weights(3)
      integer, value :: steps
      character(*), intent(in) :: label
    end function
  end interface
  print *, solve(4, 0.5d0, 7, [1d0, 2d0, 3d0], 'abc', 9)
end program
