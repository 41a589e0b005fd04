# What every user of a minmax header needs. The installed package adds MLIR's
# folders when it is found, since they may differ from this build's.
add_library(MinMaxHeaders INTERFACE)
set_target_properties(MinMaxHeaders PROPERTIES EXPORT_NAME Headers)
target_include_directories(MinMaxHeaders INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(MinMaxHeaders SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include;${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS}>")
# conda's MLIR needs the C++ runtime beside it, which may be newer than the compiler's.
target_link_directories(MinMaxHeaders INTERFACE $<BUILD_INTERFACE:${LLVM_LIBRARY_DIR}>)
target_compile_features(MinMaxHeaders INTERFACE cxx_std_23)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(MinMaxHeaders INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()

file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
add_library(MinMaxPrecompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(MinMaxPrecompiled PRIVATE Precompiled.h)
target_link_libraries(MinMaxPrecompiled PRIVATE MinMaxHeaders)

# The libraries link the shared MLIR and LLVM: with the static
# archives, a plugin would register every option a second time.
function(minmax_library name folders)
  list(TRANSFORM folders APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${folders})
  add_library(MinMax${name} STATIC ${sources})
  add_library(MinMax::${name} ALIAS MinMax${name})
  set_target_properties(MinMax${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY MINMAX_LIBRARIES MinMax${name})
  target_include_directories(MinMax${name} PRIVATE .)
  list(TRANSFORM ARGN PREPEND MinMax)
  target_link_libraries(MinMax${name} PUBLIC ${ARGN} MinMaxHeaders LLVM)
  if(NOT name STREQUAL Numerics)
    target_link_libraries(MinMax${name} PUBLIC MLIR)
    target_precompile_headers(MinMax${name} REUSE_FROM MinMaxPrecompiled)
    add_dependencies(MinMax${name} MinMaxIncGen)
  endif()
endfunction()

#              name        folder               uses
minmax_library(Numerics    Numerics)
minmax_library(Dialect     "Dialect;Interpreter" Numerics)
minmax_library(IO          IO                   Dialect)
minmax_library(Import      Import               IO)
minmax_library(Checks      Checks               Dialect)
minmax_library(Raise       Raise                Dialect)
minmax_library(Transforms  Transforms           Dialect)
minmax_library(Quantize    Quantize             Dialect)
minmax_library(FromTosa    Conversion/FromTosa  Dialect)
minmax_library(ToLinalg    Conversion/ToLinalg  Dialect)
minmax_library(ToTosa      Conversion/ToTosa    Dialect)
minmax_library(CPU         "CPU/Targets;CPU/Plan;CPU/Kernels;CPU/Runtime" Dialect)
minmax_library(Pipelines   Pipelines            Import Checks Raise Transforms Quantize FromTosa ToLinalg ToTosa CPU)
minmax_library(Execution   Execution            Pipelines)
minmax_library(Calibration Calibration          Execution)
minmax_library(Accuracy    Accuracy             Calibration)
minmax_library(API         API                  Accuracy)
minmax_library(CAPI        CAPI                 API)

# As one file, each of these would bring the JIT to a compiler that only quantizes.
set_source_files_properties(API/Pipeline.cpp CAPI/MinMax.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The files of the HTML report, as string literals.
foreach(name page.html style.css script.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Accuracy/Report/${name})
  file(READ Accuracy/Report/${name} text)
  file(CONFIGURE OUTPUT Report/${name}.inc CONTENT "R\"file(@text@)file\"" @ONLY)
endforeach()
target_include_directories(MinMaxAccuracy PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Debian's CMake package of libzip needs its tools installed too.
find_path(MINMAX_ZIP_INCLUDE_DIR zip.h HINTS ${LLVM_INCLUDE_DIRS} REQUIRED)
find_library(MINMAX_ZIP_LIBRARY zip HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
set_property(SOURCE IO/Zip.cpp PROPERTY INCLUDE_DIRECTORIES ${MINMAX_ZIP_INCLUDE_DIR})
target_link_libraries(MinMaxIO PRIVATE ${MINMAX_ZIP_LIBRARY})
target_link_libraries(MinMaxExecution PRIVATE ${CMAKE_DL_LIBS})

# The shared MLIR lacks the C API. Its target would bring in a second, static
# MLIR, so only its file is linked, and before the shared library that it needs.
get_target_property(mlir_c_api MLIRCAPIIR LOCATION)
get_target_property(uses MinMaxCAPI INTERFACE_LINK_LIBRARIES)
set_property(TARGET MinMaxCAPI PROPERTY INTERFACE_LINK_LIBRARIES
  $<BUILD_INTERFACE:${mlir_c_api}> $<INSTALL_INTERFACE:$<TARGET_FILE:MLIRCAPIIR>> ${uses})
