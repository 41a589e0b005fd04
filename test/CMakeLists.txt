# The first python3 on the PATH is often a bare one, from pyenv or a venv.
function(minmax_has_numpy result python)
  execute_process(COMMAND ${python} -c "import numpy" RESULT_VARIABLE status
                  OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(MINMAX_PYTHON python3 VALIDATOR minmax_has_numpy)
find_program(MINMAX_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
find_program(MINMAX_FILECHECK FileCheck
             HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
find_package(GTest QUIET)

# The tools must build where the tests cannot.
if(NOT (MINMAX_PYTHON AND MINMAX_LIT AND MINMAX_FILECHECK AND GTest_FOUND))
  set(needs "check-minmax needs lit, FileCheck, GoogleTest and Python with NumPy")
  message(STATUS ${needs})
  add_custom_target(check-minmax
    COMMAND ${CMAKE_COMMAND} -E echo "${needs}. Install them and rerun cmake."
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS Numerics/*.cpp)
add_executable(NumericsTests EXCLUDE_FROM_ALL ${sources})
target_link_libraries(NumericsTests PRIVATE MinMaxNumerics GTest::gtest_main)
set_target_properties(NumericsTests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/Numerics)

add_executable(minmax-test-opt EXCLUDE_FROM_ALL API/Inputs/TestOpt.cpp)
target_link_libraries(minmax-test-opt PRIVATE MinMax::API)
add_executable(minmax-test-c EXCLUDE_FROM_ALL CAPI/Inputs/check.c)
target_link_libraries(minmax-test-c PRIVATE MinMax::CAPI)
# For clang-tidy. The test builds it apart, against an installed tree.
add_subdirectory(../docs/examples/acme acme EXCLUDE_FROM_ALL)

set(installs 0)
if(MINMAX_INSTALL)
  set(installs 1)
endif()
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(Numerics/lit.site.cfg.py.in Numerics/lit.site.cfg.py @ONLY)

add_custom_target(check-minmax
  COMMAND ${MINMAX_LIT} -sv --output results.json ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS minmax minmax-opt MinMaxPlugin NumericsTests minmax-test-opt minmax-test-c
  USES_TERMINAL)

add_subdirectory(fuzz)
