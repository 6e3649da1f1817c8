cmake_minimum_required(VERSION 3.14)
project(checksum C)

add_library(checksum SHARED checksum.c)

# attrib looks for a program named worker.
if(ATTRIB_KIT)
  add_executable(worker worker.c)
  target_include_directories(worker PRIVATE "${ATTRIB_KIT}")
  target_link_libraries(worker PRIVATE checksum)
endif()
