/* POSIX AIO. A transfer lasts until the program can first have seen that it is complete. */
#include "wrapper.h"

#include "tracer/preload/io/transfers.h"

#include <aio.h>

_Static_assert(sizeof(struct aiocb) == sizeof(struct aiocb64), "both forms are read as one");

static void begin(struct tl_caller caller, const void *request, enum tl_wait_kind kind)
{
    /* A program that learns of completions by signal need never ask about them. */
    tl_transfer_cancel((uintptr_t)request);
    tl_transfer_begin(caller, (uintptr_t)request, TL_TRANSFER_POSIX_AIO, kind,
                      ((const struct aiocb *)request)->aio_fildes);
}

static void end_if_complete(struct tl_caller caller, const struct aiocb *request)
{
    if (request && __atomic_load_n(&request->__error_code, __ATOMIC_ACQUIRE) != EINPROGRESS)
        tl_transfer_end(caller, (uintptr_t)request, request->__return_value);
}

static void end_complete_ones(struct tl_caller caller, const void *list, int count)
{
    for (int i = 0; i < count; i++)
        end_if_complete(caller, ((const struct aiocb *const *)list)[i]);
}

static struct tl_io_call begin_list(struct tl_caller caller, int mode, const void *list, int count)
{
    for (int i = 0; i < count; i++) {
        const struct aiocb *request = ((const struct aiocb *const *)list)[i];
        if (request && request->aio_lio_opcode != LIO_NOP)
            begin(caller, request,
                  request->aio_lio_opcode == LIO_READ ? TL_WAIT_READ : TL_WAIT_WRITE);
    }
    return mode == LIO_WAIT ? tl_io_begin(caller, TL_WAIT_POLL, -1) : (struct tl_io_call){0};
}

#define SUBMITTING_WRAPPER(name, parameters, arguments, kind) \
    TL_WRAPPER(int, name, parameters)                         \
    {                                                         \
        begin(TL_CALLER, request, kind);                      \
        int result = TL_REAL(name) arguments;                 \
        if (result != 0)                                      \
            tl_transfer_cancel((uintptr_t)request);           \
        return result;                                        \
    }

#define ASKING_WRAPPER(type, name, request_type)                   \
    TL_WRAPPER(type, name, (__typeof__(request_type) *request))    \
    {                                                              \
        type result = TL_REAL(name)(request);                      \
        end_if_complete(TL_CALLER, (const struct aiocb *)request); \
        return result;                                             \
    }

/* `bits` is empty or 64. */
#define AIO_WRAPPERS(bits)                                                                        \
    SUBMITTING_WRAPPER(aio_read##bits, (struct aiocb##bits * request), (request), TL_WAIT_READ)   \
    SUBMITTING_WRAPPER(aio_write##bits, (struct aiocb##bits * request), (request), TL_WAIT_WRITE) \
    SUBMITTING_WRAPPER(aio_fsync##bits, (int how, struct aiocb##bits *request), (how, request),   \
                       TL_WAIT_SYNC)                                                              \
    ASKING_WRAPPER(int, aio_error##bits, const struct aiocb##bits)                                \
    ASKING_WRAPPER(ssize_t, aio_return##bits, struct aiocb##bits)                                 \
    TL_WRAPPER(                                                                                   \
        int, aio_suspend##bits,                                                                   \
        (const struct aiocb##bits *const list[], int count, const struct timespec *timeout))      \
    {                                                                                             \
        struct tl_io_call io = tl_io_begin(TL_CALLER, TL_WAIT_POLL, -1);                          \
        int result = TL_REAL(aio_suspend##bits)(list, count, timeout);                            \
        tl_io_end(TL_CALLER, &io, result == 0 ? 1 : result);                                      \
        end_complete_ones(TL_CALLER, list, count);                                                \
        return result;                                                                            \
    }                                                                                             \
    TL_WRAPPER(int, lio_listio##bits,                                                             \
               (int mode, struct aiocb##bits *const list[], int count, struct sigevent *event))   \
    {                                                                                             \
        struct tl_io_call io = begin_list(TL_CALLER, mode, list, count);                          \
        int result = TL_REAL(lio_listio##bits)(mode, list, count, event);                         \
        tl_io_end(TL_CALLER, &io, result == 0 ? 1 : result);                                      \
        end_complete_ones(TL_CALLER, list, mode == LIO_WAIT ? count : 0);                         \
        return result;                                                                            \
    }

AIO_WRAPPERS()
AIO_WRAPPERS(64)

#if defined(__x86_64__)
/* A binary that was linked with librt asks for the same function by an earlier version. */
#define GIVE_BOTH_VERSIONS(name)                                        \
    __asm__(".globl librt_" #name "\n.set librt_" #name ", " #name "\n" \
            ".symver librt_" #name ", " #name "@GLIBC_2.4, remove\n"    \
            ".symver " #name ", " #name "@@@GLIBC_2.34")
GIVE_BOTH_VERSIONS(lio_listio);
GIVE_BOTH_VERSIONS(lio_listio64);
#endif
