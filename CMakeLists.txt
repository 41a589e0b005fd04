cmake_minimum_required(VERSION 4.4)
project(minmax VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "MinMax quantization for MLIR")

option(MINMAX_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MINMAX_INSTALL "Make install rules" ${PROJECT_IS_TOP_LEVEL})
option(MINMAX_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "minmax needs GCC 16, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "minmax needs MLIR 22, but ${MLIR_DIR} is ${LLVM_VERSION}")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(AddLLVM)
include(AddMLIR)

# These settings reach only minmax's own targets. What a user of the libraries
# needs is on the targets, in lib/CMakeLists.txt.
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# No source imports a module, so none needs scanning.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# MLIR either moves with the installed tree, or stays where it is.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/${bin_to_lib} ${LLVM_LIBRARY_DIR})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Contracting a * b + c would make the integers depend on the compiler.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -ffp-contract=off
                    -fno-exceptions $<$<BOOL:${MINMAX_WERROR}>:-Werror>)
# At -O2, GCC vectorizes no loop of unknown length.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)

# For mlir-tblgen, in a parent project too. MinMaxConfig.cmake sets the same.
set(MINMAX_INCLUDE_DIRS ${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS}
    CACHE INTERNAL "Where the .td files of minmax and MLIR are")

add_subdirectory(include/minmax)
add_subdirectory(lib)
add_subdirectory(tools)
if(MINMAX_BUILD_TESTS)
  add_subdirectory(test)
endif()
if(MINMAX_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Package.cmake)
  endif()
endif()
