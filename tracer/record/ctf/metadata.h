/* The text that describes the recorder's trace, and the stored layouts that it promises. */
#pragma once

#include "tracer/shared/records.h"

#include <glib.h>

#define TL_CTF_MAGIC 0xc1fc1fc1

struct __attribute__((packed)) tl_ctf_packet_header {
    uint32_t magic;
    uint64_t begin_ns, end_ns;
    uint64_t content_bits, packet_bits;
    uint32_t cpu;
};

struct __attribute__((packed)) tl_ctf_event_header {
    uint16_t class_id;
    uint64_t time_ns;
};

char *tl_ctf_describe_trace(void);
char *tl_ctf_describe_class(const struct tl_record_class *class, unsigned id);
