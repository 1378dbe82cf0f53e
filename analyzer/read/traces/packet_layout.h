/* Where a CTF 1.8 packet states its times and sizes, as its metadata declares. */
#pragma once

#include <stddef.h>

struct tl_packet_field {
    size_t offset, bytes; /* both 0 where it is not declared */
};

struct tl_packet_layout {
    size_t header_bytes; /* the header is the same in all packets of a file */
    size_t bytes;        /* of the header and the context */
    struct tl_packet_field begin, end, content_bits, packet_bits;
};

/*
 * Reads `packet.header` and the first `packet.context`. The result is all zero unless both are
 * structures of whole-byte integers and fixed arrays of those, as LTTng, perf and the recorder
 * write.
 */
struct tl_packet_layout tl_packet_layout_read(const char *metadata);
