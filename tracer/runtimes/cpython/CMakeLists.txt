# It needs no headers of Python's: layout.c has what it must know of each version.
file(GLOB inside CONFIGURE_DEPENDS inside/*.c)
target_sources(preload-core PRIVATE layout.c reader.c ${inside})
target_sources(recorder PRIVATE layout.c reader.c positions.c)
target_compile_definitions(recorder PUBLIC THREADLANE_CPYTHON)
