! The adjoint of three time steps of two fluxes each. `heat OFF` does not checkpoint the callee OFF.
! It prints its peak and the gradient.
#ifdef CLASSIC
#define BEFORE_SNAPSHOT(name, line) call profilebeginsnapshot(name // '  ')
#define BEFORE_PLAIN_RUN(name, line) call profileendsnapshot(name)
#define AFTER_PLAIN_RUN(name, line) call profileendorig(name)
#define BEFORE_RESTORING(name, line)
#define BEFORE_ADJOINT(name, line) call profilebegin(name // '_b')
#define TURN(name) call profileendfwd(name // '_b')
#define AFTER_ADJOINT(name, line) call profileend(name // '_b')
#define SHOW call printprofile()
#else
#define BEFORE_SNAPSHOT(name, line) call adprofileadj_snpwrite(name // char(0), 'heat.f90' // char(0), line)
#define BEFORE_PLAIN_RUN(name, line) call adprofileadj_beginadvance(name // char(0), 'heat.f90' // char(0), line)
#define AFTER_PLAIN_RUN(name, line) call adprofileadj_endadvance(name // char(0), 'heat.f90' // char(0), line)
#define BEFORE_RESTORING(name, line) call adprofileadj_snpread(name // char(0), 'heat.f90' // char(0), line)
#define BEFORE_ADJOINT(name, line) call adprofileadj_beginreverse(name // char(0), 'heat.f90' // char(0), line)
#define TURN(name) call adprofileadj_turn(name // char(0), 'heat.f90' // char(0))
#define AFTER_ADJOINT(name, line) call adprofileadj_endreverse(name // char(0), 'heat.f90' // char(0), line)
#define SHOW call adprofileadj_showprofilesfile('unused' // char(0))
#endif

program heat
  implicit none
  integer, parameter :: sines = 40
  double precision :: x = 1, gradient = 1
  character(8) :: off
  integer :: time

  call get_command_argument(1, off)
  do time = 1, 3
    if (off == 'step') then
      call step_forward()
    else
      BEFORE_SNAPSHOT('step', 7)
      call push(x)
      BEFORE_PLAIN_RUN('step', 7)
      call flux()
      call flux()
      AFTER_PLAIN_RUN('step', 7)
    end if
  end do
  TURN('heat')
  do time = 3, 1, -1
    if (off == 'step') then
      call step_backward()
    else
      BEFORE_RESTORING('step', 7)
      call pop(x)
      BEFORE_ADJOINT('step', 7)
      call step_forward()
      TURN('step')
      call step_backward()
      AFTER_ADJOINT('step', 7)
    end if
  end do
  call report(gradient)
  SHOW

contains

  subroutine flux()
    integer :: i
    do i = 1, sines
      x = sin(x)
    end do
  end subroutine

  subroutine flux_forward()
    integer :: i
    do i = 1, sines
      call push(x)
      x = sin(x)
    end do
  end subroutine

  subroutine flux_backward()
    integer :: i
    do i = 1, sines
      call pop(x)
      gradient = gradient * cos(x)
    end do
  end subroutine

  subroutine step_forward()
    integer :: side
    do side = 1, 2
      if (off == 'flux') then
        call flux_forward()
      else
        BEFORE_SNAPSHOT('flux', 15)
        call push(x)
        BEFORE_PLAIN_RUN('flux', 15)
        call flux()
        AFTER_PLAIN_RUN('flux', 15)
      end if
    end do
  end subroutine

  subroutine step_backward()
    integer :: side
    do side = 2, 1, -1
      if (off == 'flux') then
        call flux_backward()
      else
        BEFORE_RESTORING('flux', 15)
        call pop(x)
        BEFORE_ADJOINT('flux', 15)
        call flux_forward()
        TURN('flux')
        call flux_backward()
        AFTER_ADJOINT('flux', 15)
      end if
    end do
  end subroutine
end program
