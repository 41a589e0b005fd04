add_executable(minmax-opt minmax-opt/Main.cpp)
target_link_libraries(minmax-opt PRIVATE MinMaxExecution)

add_executable(minmax minmax/Main.cpp)
target_link_libraries(minmax PRIVATE MinMaxAnalysis)

add_library(MinMaxPlugin MODULE plugin/Plugin.cpp)
set_target_properties(MinMaxPlugin PROPERTIES PREFIX "")
target_link_libraries(MinMaxPlugin PRIVATE MinMaxPipelines)

target_compile_definitions(minmax PRIVATE MINMAX_VERSION="${PROJECT_VERSION}")
target_compile_definitions(MinMaxPlugin PRIVATE MINMAX_VERSION="${PROJECT_VERSION}")

install(TARGETS minmax-opt minmax MinMaxPlugin
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
