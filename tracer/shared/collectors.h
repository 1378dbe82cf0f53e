/* The optional collectors. Each is a folder in tracer/preload/collectors/, and a library. */
#pragma once

#define TL_COLLECTORS(X) X(allocations) X(calls) X(queries)

/* The core's file is this and ".so". A collector's is this, a hyphen, its name and ".so". */
#define TL_PRELOAD_LIBRARY "libthreadlane-preload"
