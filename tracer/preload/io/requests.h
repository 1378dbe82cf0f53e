/*
 * Infers requests from the calls on connections that the program accepted. A round trip begins when
 * a read brings data, and ends when the last write of the answer begins. docs/requests.md has the
 * rules. All but tl_requests_forget() need the guard.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct tl_connection;

void tl_requests_accept(int fd, uint32_t listener);
/* Call when numbers may come to mean other files. */
void tl_requests_forget(unsigned first_fd, unsigned last_fd);

/* NULL for any descriptor but an accepted connection. */
struct tl_connection *tl_requests_find(int fd);

/* Before a call that waits for any of several descriptors, or for a connection. */
void tl_requests_poll(void);

/* One read from a connection. */
struct tl_reception {
    uint64_t open_since_ns; /* the thread's, before the call */
    const void *data; /* the first bytes that it brought; NULL if it took none off the socket */
    size_t size;
};

void tl_requests_begin_read(struct tl_reception *reception);
void tl_requests_end_read(struct tl_connection *connection, const struct tl_reception *reception,
                          uint64_t begin_ns, uint64_t end_ns);

/* The client may send more before the write returns, and another thread read that. */
void tl_requests_begin_write(struct tl_connection *connection, uint64_t now_ns);
void tl_requests_end_write(struct tl_connection *connection, ssize_t result);
