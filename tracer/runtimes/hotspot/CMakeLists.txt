# Only the JDK's headers are needed, and any JDK's will do.
file(GLOB inside CONFIGURE_DEPENDS inside/*.c)
set(frames vm.c methods.c places.c walk.c)
target_sources(preload-core PRIVATE ${frames} ${inside})
target_include_directories(preload-core SYSTEM PRIVATE ${JVMTI_INCLUDE_DIR} ${JVMTI_INCLUDE_DIR}/linux)
target_sources(recorder PRIVATE ${frames} snapshots.c)
target_compile_definitions(recorder PUBLIC THREADLANE_JAVA)
