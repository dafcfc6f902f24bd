# Defines autodiff::openblas if OpenBLAS is found, for the build and for an installed static library.
# BLAS::BLAS would not do: a user's project may have given that name to another vendor's library.

find_library(AUTODIFF_OPENBLAS_LIBRARY openblas)
mark_as_advanced(AUTODIFF_OPENBLAS_LIBRARY)
if(AUTODIFF_OPENBLAS_LIBRARY AND NOT TARGET autodiff::openblas)
  add_library(autodiff::openblas UNKNOWN IMPORTED)
  set_target_properties(autodiff::openblas PROPERTIES IMPORTED_LOCATION ${AUTODIFF_OPENBLAS_LIBRARY})
endif()
