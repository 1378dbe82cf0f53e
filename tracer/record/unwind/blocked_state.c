#include "blocked_state.h"

#include "tracer/record/system/procfs.h"

#include <sys/uio.h>

bool tl_blocked_state_read(pid_t pid, pid_t tid, struct tl_blocked_state *blocked)
{
    g_autofree char *text = tl_procfs_read(pid, tid, "syscall");
    char *at = text;

    *blocked = (struct tl_blocked_state){.call = text ? g_ascii_strtoll(text, &at, 10) : 0};
    if (at == text)
        return false;
    blocked->call = MAX(blocked->call, TL_NO_SYSTEM_CALL);
    for (size_t i = 0; blocked->call >= 0 && i < G_N_ELEMENTS(blocked->arguments); i++)
        blocked->arguments[i] = g_ascii_strtoull(at, &at, 0);
    blocked->stack_pointer = g_ascii_strtoull(at, &at, 0);
    blocked->instruction = g_ascii_strtoull(at, &at, 0);
    return true;
}

struct tl_snapshot tl_blocked_state_snapshot(const struct tl_blocked_state *blocked, pid_t tid,
                                             uint8_t *room, size_t room_bytes)
{
    ssize_t done =
        process_vm_readv(tid, &(struct iovec){room, room_bytes}, 1,
                         &(struct iovec){(void *)blocked->stack_pointer, room_bytes}, 1, 0);
    struct tl_snapshot snapshot = {
        .stack_address = blocked->stack_pointer, .stack = room, .stack_bytes = MAX(done, 0)};

    tl_registers_set(&snapshot.registers, TL_REGISTER_SP, blocked->stack_pointer);
    tl_registers_set(&snapshot.registers, TL_REGISTER_PC, blocked->instruction);
    return snapshot;
}
