# Runs mlir-tblgen on `source` once per OUTPUT GENERATOR pair.
macro(minmax_tablegen source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  set(pairs ${ARGN})
  while(pairs)
    list(POP_FRONT pairs output generator)
    get_filename_component(folder ${CMAKE_CURRENT_BINARY_DIR}/${output} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    mlir_tablegen(${output} ${generator} EXTRA_INCLUDES ${MINMAX_INCLUDE_DIRS})
  endwhile()
endmacro()

minmax_tablegen(Dialect/Ops.td
  Dialect/Dialect.h.inc "-gen-dialect-decls"
  Dialect/Dialect.cpp.inc "-gen-dialect-defs"
  Dialect/Enums.h.inc "-gen-enum-decls"
  Dialect/Enums.cpp.inc "-gen-enum-defs"
  Dialect/Attributes.h.inc "-gen-attrdef-decls"
  Dialect/Attributes.cpp.inc "-gen-attrdef-defs"
  Dialect/Ops.h.inc "-gen-op-decls"
  Dialect/Ops.cpp.inc "-gen-op-defs"
  reference/ops.md "-gen-dialect-doc")
minmax_tablegen(Dialect/Interfaces.td
  Dialect/Interfaces.h.inc "-gen-op-interface-decls"
  Dialect/Interfaces.cpp.inc "-gen-op-interface-defs")
minmax_tablegen(Passes.td
  Passes.h.inc "-gen-pass-decls"
  reference/passes.md "-gen-pass-doc")
add_public_tablegen_target(MinMaxIncGen)

add_custom_target(minmax-docs
  COMMAND ${CMAKE_COMMAND} -E copy reference/ops.md reference/passes.md
          ${PROJECT_SOURCE_DIR}/docs/reference
  DEPENDS MinMaxIncGen
  COMMENT "Updating docs/reference")
