# `cpack` makes two Debian packages: minmax for the tools, minmax-dev to link.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The minmax maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME minmax)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "The minmax and minmax-opt tools, and the plugin for mlir-opt.")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see what is loaded or called at run time: OpenMP for
# --threads, and a C compiler to link a model.
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS "libomp5 | libomp-x.y, gcc | clang-22, libc6-dev")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS mlir-22-tools)

set(CPACK_DEBIAN_DEV_PACKAGE_NAME minmax-dev)
set(CPACK_DEBIAN_DEV_DESCRIPTION "Libraries, headers, TableGen files and the CMake package.")
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
    "minmax (= ${PROJECT_VERSION}), libmlir-22-dev, llvm-22-dev, mlir-22-tools, libzip-dev")

include(CPack)
