#include "protocols.h"

#include <stdbool.h>
#include <string.h>
#include <threadlane/recording.h>

#define MOST_SEARCHED_BYTES 4096
#define COMMAND_BYTES 3
#define TLS_HANDSHAKE 0x16
#define HTTP2_PREFACE "PRI * HTTP/2"

static bool is_printable(unsigned char byte)
{
    return byte >= ' ' && byte <= '~';
}

/* In a protocol of lines, such as HTTP, Redis's or memcached's, commands begin alike. */
static bool begins_alike(const unsigned char *first, const unsigned char *line)
{
    /* Redis's begin with their number of words. */
    if (first[0] == '*')
        return line[0] == '*' && line[1] >= '1' && line[1] <= '9' &&
               (line[2] == '\r' || (line[2] >= '0' && line[2] <= '9'));
    return memcmp(first, line, COMMAND_BYTES) == 0;
}

static bool holds_several_commands(const unsigned char *data, size_t size)
{
    const unsigned char *end =
        data + (size < MOST_SEARCHED_BYTES ? size : MOST_SEARCHED_BYTES) - COMMAND_BYTES;

    if (!is_printable(data[0]) || !is_printable(data[1]))
        return false;
    for (const unsigned char *line = data; (line = memchr(line, '\n', end - line));) {
        if (begins_alike(data, ++line))
            return true;
    }
    return false;
}

unsigned tl_protocol_flags(const unsigned char *data, size_t size)
{
    if (size < COMMAND_BYTES)
        return 0;
    /* The record's type, and a version from 3.1 to 3.3. */
    if (data[0] == TLS_HANDSHAKE && data[1] == 3 && data[2] >= 1 && data[2] <= 3)
        return TL_TRIP_ENCRYPTED;
    if (size >= strlen(HTTP2_PREFACE) && memcmp(data, HTTP2_PREFACE, strlen(HTTP2_PREFACE)) == 0)
        return TL_TRIP_UNPAIRED;
    return holds_several_commands(data, size) ? TL_TRIP_PIPELINED : 0;
}
