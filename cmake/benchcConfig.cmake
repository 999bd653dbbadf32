# find_package(benchc) defines benchc::benchc, whose header is <benchc/benchc.h>.

include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(hwy CONFIG)
find_dependency(OpenMP COMPONENTS CXX)
include(${CMAKE_CURRENT_LIST_DIR}/FindProtobufEitherWay.cmake)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/benchcTargets.cmake)
