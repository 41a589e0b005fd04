add_library(MinMaxProcess OBJECT common/Process.cpp)
target_include_directories(MinMaxProcess PUBLIC common)
target_link_libraries(MinMaxProcess PUBLIC MinMaxPipelines)

add_executable(minmax-opt minmax-opt/Main.cpp)
target_link_libraries(minmax-opt PRIVATE MinMaxProcess)

add_executable(minmax minmax/Main.cpp)
target_link_libraries(minmax PRIVATE MinMaxProcess MinMaxAPI)

add_library(MinMaxPlugin MODULE plugin/Plugin.cpp)
set_target_properties(MinMaxPlugin PROPERTIES PREFIX "")
target_link_libraries(MinMaxPlugin PRIVATE MinMaxPipelines)

target_compile_definitions(minmax-opt PRIVATE MINMAX_VERSION="${PROJECT_VERSION}")
target_compile_definitions(minmax PRIVATE MINMAX_VERSION="${PROJECT_VERSION}")
target_compile_definitions(MinMaxPlugin PRIVATE MINMAX_VERSION="${PROJECT_VERSION}")

add_executable(MinMax::minmax ALIAS minmax)
add_executable(MinMax::minmax-opt ALIAS minmax-opt)
add_library(MinMax::Plugin ALIAS MinMaxPlugin)
set_target_properties(MinMaxPlugin PROPERTIES EXPORT_NAME Plugin)
