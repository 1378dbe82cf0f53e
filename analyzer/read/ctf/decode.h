/*
 * Turns CTF traces into one stream of records, in the order of time.
 *
 * libbabeltrace2 runs in a child process, or for large traces in several, which share the streams.
 * On damaged input it can abort, spin or allocate without
 * bound, and it logs to standard error. The child says where it is in shared memory; if it dies, a
 * new one is told to stop short of that place, and the records already seen are passed over.
 * Decoding also overlaps with whatever the handler does.
 */
#pragma once

#include "request.h"

/* Traces that cannot be opened are salvaged and noted in `run`. */
bool tl_decode(const struct tl_decode_request *request, struct tl_run *run, GError **error);
