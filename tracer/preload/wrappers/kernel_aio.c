/* The kernel's asynchronous I/O, which libaio reaches through syscall(). */
#include "syscall.h"

#include "tracer/preload/io/files.h"
#include "tracer/preload/io/transfers.h"
#include "tracer/preload/tracking/stacks.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>

static const uint8_t kinds[] = {
    [IOCB_CMD_PREAD] = TL_WAIT_READ,   [IOCB_CMD_PREADV] = TL_WAIT_READ,
    [IOCB_CMD_PWRITE] = TL_WAIT_WRITE, [IOCB_CMD_PWRITEV] = TL_WAIT_WRITE,
    [IOCB_CMD_FSYNC] = TL_WAIT_SYNC,   [IOCB_CMD_FDSYNC] = TL_WAIT_SYNC,
};

/* The kernel copies a request, so one structure may stand for several that are in flight. */
static uint64_t key_of(uint64_t request, uint64_t user_data)
{
    return tl_hash_mix(tl_hash_mix(0, request), user_data) | 2;
}

long tl_syscall_submit_io(const struct tl_syscall *call)
{
    const struct iocb *const *requests = (const struct iocb *const *)call->words[2];
    long count = 0;
    for (; requests && count < call->words[1] && requests[count]; count++) {
        const struct iocb *request = requests[count];
        if (request->aio_lio_opcode < sizeof kinds && kinds[request->aio_lio_opcode])
            tl_transfer_begin(call->caller, key_of((uintptr_t)request, request->aio_data),
                              TL_TRANSFER_LIBAIO, kinds[request->aio_lio_opcode],
                              (int)request->aio_fildes);
    }
    /* Without O_DIRECT, the kernel does the work before it returns. */
    struct tl_io_call io = tl_io_begin(call->caller, TL_WAIT_POLL, -1);
    long accepted = tl_syscall_make(call);
    tl_io_end(call->caller, &io, accepted);
    for (long i = accepted > 0 ? accepted : 0; i < count; i++)
        tl_transfer_cancel(key_of((uintptr_t)requests[i], requests[i]->aio_data));
    return accepted;
}

long tl_syscall_reap_io(const struct tl_syscall *call)
{
    struct tl_io_call io = tl_io_begin(call->caller, TL_WAIT_POLL, -1);
    long count = tl_syscall_make(call);
    tl_io_end(call->caller, &io, count);
    const struct io_event *events = (const struct io_event *)call->words[3];
    for (long i = 0; i < count; i++)
        tl_transfer_end(call->caller, key_of(events[i].obj, events[i].data), events[i].res);
    return count;
}

long tl_syscall_enter_ring(const struct tl_syscall *call)
{
    if (!(call->words[3] & IORING_ENTER_GETEVENTS))
        return tl_syscall_make(call);
    struct tl_io_call io = tl_io_begin(call->caller, TL_WAIT_POLL, -1);
    long result = tl_syscall_make(call);
    tl_io_end(call->caller, &io, result < 0 ? result : 1);
    return result;
}
