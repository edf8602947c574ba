! Writes a Fortran array through the C API, and reads a part of it back. It leaves
! fortran_round_trip.zarr in the current folder.
!
!   gfortran fortran_round_trip.f90 $(pkg-config --libs omnizarr-c)

! The part of <omnizarr/omnizarr.h> that the program uses.
module omnizarr_c
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none

  integer(c_int64_t), parameter :: oz_overwrite = 16, oz_column_major = 32

  type, bind(c) :: oz_array_options
    integer(c_size_t) :: struct_size = 0
    integer(c_int64_t) :: flags = 0
    type(c_ptr) :: context = c_null_ptr, store = c_null_ptr, data_type = c_null_ptr
    integer(c_size_t) :: rank = 0
    type(c_ptr) :: shape = c_null_ptr, chunks = c_null_ptr, shards = c_null_ptr
    type(c_ptr) :: codecs = c_null_ptr, fill_value = c_null_ptr, dimension_names = c_null_ptr
    integer(c_int64_t) :: format = 0, separator = 0
    type(c_ptr) :: metadata = c_null_ptr
  end type

  type, bind(c) :: oz_io_options
    integer(c_size_t) :: struct_size = 0
    integer(c_int64_t) :: flags = 0
    type(c_ptr) :: data_type = c_null_ptr, byte_strides = c_null_ptr
    integer(c_size_t) :: stride_count = 0, byte_offset = 0
    type(c_ptr) :: field = c_null_ptr
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_user = c_null_ptr
  end type

  interface
    integer(c_int32_t) function oz_create_array(path, options, array) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(oz_array_options), intent(in) :: options
      type(c_ptr), intent(out) :: array
    end function

    integer(c_int32_t) function oz_open(path, options, node) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: node
    end function

    subroutine oz_node_free(node) bind(c)
      import
      type(c_ptr), value :: node
    end subroutine

    integer(c_int32_t) function oz_selection_parse(text, selection) bind(c)
      import
      character(kind=c_char), intent(in) :: text(*)
      type(c_ptr), intent(out) :: selection
    end function

    subroutine oz_selection_free(selection) bind(c)
      import
      type(c_ptr), value :: selection
    end subroutine

    integer(c_int32_t) function oz_array_write(array, selection, data, size, options) bind(c)
      import
      type(c_ptr), value :: array, selection, data
      integer(c_size_t), value :: size
      type(oz_io_options), intent(in) :: options
    end function

    integer(c_int32_t) function oz_array_read(array, selection, data, size, options) bind(c)
      import
      type(c_ptr), value :: array, selection, data
      integer(c_size_t), value :: size
      type(oz_io_options), intent(in) :: options
    end function

    type(c_ptr) function oz_last_error() bind(c)
      import
    end function

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine check(status)
    integer(c_int32_t), intent(in) :: status
    character(kind=c_char), pointer :: message(:)
    if (status == 0) return
    call c_f_pointer(oz_last_error(), message, [strlen(oz_last_error())])
    write (error_unit, *) 'omnizarr: ', message
    error stop
  end subroutine

end module

program fortran_round_trip
  use omnizarr_c
  implicit none

  character(*), parameter :: path = 'fortran_round_trip.zarr'//c_null_char
  character(kind=c_char, len=8), target :: data_type = 'float64'//c_null_char
  real(c_double), target :: field(6, 8), part(3, 4)
  integer(c_int64_t), target :: lengths(2), chunks(2) = [4, 4]
  type(oz_array_options) :: options
  type(oz_io_options) :: column_major
  type(c_ptr) :: array, selection
  integer :: i, j

  field = reshape([((10*i + j, i=1, 6), j=1, 8)], shape(field))
  lengths = shape(field)

  options%struct_size = c_sizeof(options)
  options%flags = oz_overwrite
  options%data_type = c_loc(data_type)
  options%rank = 2
  options%shape = c_loc(lengths)
  options%chunks = c_loc(chunks)
  ! With this flag, field(i, j) is what Python reads as array[i - 1, j - 1].
  column_major%struct_size = c_sizeof(column_major)
  column_major%flags = oz_column_major

  call check(oz_create_array(path, options, array))
  call check(oz_array_write(array, c_null_ptr, c_loc(field), c_sizeof(field), column_major))
  call oz_node_free(array)

  call check(oz_open(path, c_null_ptr, array))
  call check(oz_selection_parse('1:4,::2'//c_null_char, selection))
  call check(oz_array_read(array, selection, c_loc(part), c_sizeof(part), column_major))
  call oz_selection_free(selection)
  call oz_node_free(array)

  if (any(nint(part) /= nint(field(2:4, ::2)))) error stop 'wrong: the selected values'
  print *, 'omnizarr wrote and read fortran_round_trip.zarr'
end program
