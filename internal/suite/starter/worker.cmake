# Adds attrib's worker to the project, whose own CMakeLists.txt stays as it is,
# so commits from before this file was written can be measured too. attrib.toml
# has CMake read it after project(). It needs CMake 3.19 or later.
include_guard(GLOBAL)
cmake_policy(VERSION 3.19)
enable_language(@LANGUAGE@)

# The targets that the worker calls. If this is empty, they are all the project's libraries.
set(ATTRIB_LIBRARIES "")

# These hold even in a project that overwrites CMAKE_C_FLAGS.
separate_arguments(attrib_flags UNIX_COMMAND "$ENV{ATTRIB_LINE_TABLES}")
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${attrib_flags}>")

function(attrib_find_targets folder result)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    attrib_find_targets("${child}" inner)
    list(APPEND targets ${inner})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

function(attrib_add_worker)
  attrib_find_targets("${CMAKE_SOURCE_DIR}" targets)
  set(libraries "")
  set(objects "")
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(folder ${target} SOURCE_DIR)
    file(RELATIVE_PATH folder "${CMAKE_SOURCE_DIR}" "${folder}")
    if(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
      # Each side loads its own from beside its worker.
      set_target_properties(${target} PROPERTIES BUILD_RPATH_USE_ORIGIN ON
        LIBRARY_OUTPUT_DIRECTORY "$ENV{ATTRIB_OUT_DIR}" LIBRARY_OUTPUT_DIRECTORY_RELEASE "$ENV{ATTRIB_OUT_DIR}")
    endif()
    if("/${folder}/" MATCHES "/(\\.\\.|tests?|testing|examples?|fuzz[a-z]*|bench[a-z]*|third.?party|extern[a-z]*|vendor|deps)/")
      continue()
    elseif(type MATCHES "^(STATIC|SHARED|INTERFACE)_LIBRARY$")
      list(APPEND libraries ${target})
    elseif(type STREQUAL "OBJECT_LIBRARY")
      list(APPEND objects ${target})
    endif()
  endforeach()
  if(ATTRIB_LIBRARIES)
    set(libraries ${ATTRIB_LIBRARIES})
  elseif(NOT libraries)
    set(libraries ${objects})
  endif()

  # Add any sources that are in no library here.
  add_executable(attrib_worker "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/@WORKER@")
  target_link_libraries(attrib_worker PRIVATE ${libraries})
  target_include_directories(attrib_worker SYSTEM PRIVATE "$ENV{ATTRIB_KIT}")
  foreach(library IN LISTS libraries)
    target_include_directories(attrib_worker PRIVATE "$<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>")
  endforeach()
  target_include_directories(attrib_worker PRIVATE "${CMAKE_SOURCE_DIR}")

  # The project's warnings, linters and an old language standard are not meant for the worker.
  set_target_properties(attrib_worker PROPERTIES @LANGUAGE@_CLANG_TIDY "" @LANGUAGE@_CPPCHECK "" @LANGUAGE@_CPPLINT "" @LANGUAGE@_INCLUDE_WHAT_YOU_USE "")
  target_compile_options(attrib_worker PRIVATE -w)
  target_compile_features(attrib_worker PRIVATE @FEATURE@)
  if(CMAKE_@LANGUAGE@_FLAGS MATCHES "-ansi|-std=[a-z+]+(89|90|98|03|11|14)")
    target_compile_options(attrib_worker PRIVATE @STANDARD@)
  endif()
  set_target_properties(attrib_worker PROPERTIES OUTPUT_NAME worker SUFFIX "" RELEASE_POSTFIX "" BUILD_RPATH_USE_ORIGIN ON
    @LANGUAGE@_EXTENSIONS ON RUNTIME_OUTPUT_DIRECTORY "$ENV{ATTRIB_OUT_DIR}" RUNTIME_OUTPUT_DIRECTORY_RELEASE "$ENV{ATTRIB_OUT_DIR}")
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL attrib_add_worker)
