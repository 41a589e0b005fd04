cmake_minimum_required(VERSION 3.25)
project(minmax VERSION 0.1.0 LANGUAGES C CXX)

option(MINMAX_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MINMAX_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "minmax needs MLIR 22, but ${MLIR_DIR} is ${LLVM_VERSION}")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(AddLLVM)
include(AddMLIR)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include_directories(include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${MLIR_INCLUDE_DIRS}
                    ${LLVM_INCLUDE_DIRS})
# Contracting a * b + c would make the integers depend on the compiler.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -ffp-contract=off
                    -fno-exceptions $<$<BOOL:${MINMAX_WERROR}>:-Werror>)

add_subdirectory(include/minmax)
add_subdirectory(lib)
add_subdirectory(tools)
if(MINMAX_BUILD_TESTS)
  add_subdirectory(test)
endif()
