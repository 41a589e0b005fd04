file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
add_library(MinMaxPrecompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(MinMaxPrecompiled PRIVATE Precompiled.h)

# One library per folder. They link the shared MLIR and LLVM: with the static
# archives, a plugin would register every option a second time.
function(minmax_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(MinMax${name} STATIC ${sources})
  list(TRANSFORM ARGN PREPEND MinMax)
  target_link_libraries(MinMax${name} PUBLIC ${ARGN} LLVM)
  if(NOT name STREQUAL Numerics)
    target_link_libraries(MinMax${name} PUBLIC MLIR)
    target_precompile_headers(MinMax${name} REUSE_FROM MinMaxPrecompiled)
    add_dependencies(MinMax${name} MinMaxIncGen)
  endif()
endfunction()

#              name       folder               uses
minmax_library(Numerics   Numerics)
minmax_library(Dialect    Dialect              Numerics)
minmax_library(Import     Import               Dialect)
minmax_library(Transforms Transforms           Dialect)
minmax_library(Quantize   Quantize             Dialect)
minmax_library(ToLinalg   Conversion/ToLinalg  Dialect)
minmax_library(ToTosa     Conversion/ToTosa    Dialect)
minmax_library(ToCPU      Conversion/ToCPU     Dialect)
minmax_library(Pipelines  Pipelines            Import Transforms Quantize ToLinalg ToTosa ToCPU)
minmax_library(Execution  Execution            Pipelines)
minmax_library(Analysis   Analysis             Execution)

set_property(SOURCE Execution/Model.cpp Execution/Compile.cpp PROPERTY COMPILE_DEFINITIONS
  MINMAX_C_COMPILER="${CMAKE_C_COMPILER}"
  MINMAX_OPENMP_LIBRARY="${LLVM_LIBRARY_DIR}/libomp${CMAKE_SHARED_LIBRARY_SUFFIX}")

# The files of the HTML report, as string literals.
foreach(name page.html style.css script.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Analysis/Report/${name})
  file(READ Analysis/Report/${name} text)
  file(CONFIGURE OUTPUT Report/${name}.inc CONTENT "R\"file(@text@)file\"" @ONLY)
endforeach()
target_include_directories(MinMaxAnalysis PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
