#include "stance.h"

#include "tracer/record/system/procfs.h"

#include <sys/uio.h>

bool tl_stance_read(pid_t pid, pid_t tid, struct tl_stance *stance)
{
    g_autofree char *text = tl_procfs_read(pid, tid, "syscall");
    char *at = text;

    *stance = (struct tl_stance){.call = text ? g_ascii_strtoll(text, &at, 10) : 0};
    if (at == text)
        return false;
    stance->call = MAX(stance->call, TL_NO_SYSTEM_CALL);
    for (size_t i = 0; stance->call >= 0 && i < G_N_ELEMENTS(stance->arguments); i++)
        stance->arguments[i] = g_ascii_strtoull(at, &at, 0);
    stance->stack_pointer = g_ascii_strtoull(at, &at, 0);
    stance->instruction = g_ascii_strtoull(at, &at, 0);
    return true;
}

struct tl_snapshot tl_stance_snapshot(const struct tl_stance *stance, pid_t tid, uint8_t *room,
                                      size_t room_bytes)
{
    ssize_t done =
        process_vm_readv(tid, &(struct iovec){room, room_bytes}, 1,
                         &(struct iovec){(void *)stance->stack_pointer, room_bytes}, 1, 0);
    struct tl_snapshot snapshot = {
        .stack_address = stance->stack_pointer, .stack = room, .stack_bytes = MAX(done, 0)};

    tl_registers_set(&snapshot.registers, TL_REGISTER_SP, stance->stack_pointer);
    tl_registers_set(&snapshot.registers, TL_REGISTER_PC, stance->instruction);
    return snapshot;
}
