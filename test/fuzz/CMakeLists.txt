add_compile_definitions(MINMAX_FUZZ_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/Inputs/model.mlir")
link_libraries(MinMaxPipelines)
set(fuzzers Npy Recipe Stats TextBlobs)

# Without sanitizers the sources are only made known to the linter.
if(NOT MINMAX_SANITIZED)
  list(TRANSFORM fuzzers APPEND .cpp)
  add_library(MinMaxFuzzers OBJECT EXCLUDE_FROM_ALL Harness.cpp ${fuzzers})
  set_target_properties(MinMaxFuzzers PROPERTIES UNITY_BUILD OFF)
  return()
endif()

add_library(MinMaxFuzzHarness OBJECT Harness.cpp)
foreach(name ${fuzzers})
  add_executable(fuzz-${name} ${name}.cpp)
  target_link_libraries(fuzz-${name} MinMaxFuzzHarness -fsanitize=fuzzer)
  add_dependencies(check-minmax fuzz-${name})
endforeach()

# Counting the edges of the passes too would slow the suite and mislead the search.
set(parsers
  IO/InputFile IO/Npy IO/Npz IO/SampleFiles IO/Samples IO/Tensor IO/TextBlobs IO/Zip
  Import/ChooseSchemes Import/ForeignFiles Import/MatchNames Import/Measurements
  Import/PinStats Import/Recipe Import/TensorJson Numerics/Scheme)
list(TRANSFORM parsers REPLACE .+ ${PROJECT_SOURCE_DIR}/lib/\\0.cpp)
set_property(SOURCE ${parsers} DIRECTORY ${PROJECT_SOURCE_DIR}/lib APPEND PROPERTY
             COMPILE_OPTIONS -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
