/*
 * One small story for the tests of every output. The teller (tid 2) waits 600 ns in `pay` for
 * `ledger`. The auditor (tid 3) holds it in `audit` for 500 of them, and is preempted for 400.
 */
#pragma once

#include "story.h"

#define BANK_LINES                                                                             \
    "0 1 begin", "0 1 name bank", "0 1 thread main", "0 1 in 0", "50 1 out", "990 1 in 0",     \
        "995 1 wait condition done 40 995 finish:9<main", "1000 1 end", "10 2 begin 1",        \
        "10 2 name teller", "10 2 thread serve", "60 2 in 0", "110 2 out", "690 2 in 0",       \
        "700 2 wait lock ledger 100 700 pay:12<serve", "800 2 wake done close:30<serve",       \
        "850 2 tally lock ledger 7 pay:12<serve", "900 2 end", "20 3 begin 1",                 \
        "20 3 name auditor", "20 3 thread check", "20 3 in 1", "150 3 preempt", "550 3 in 1",  \
        "600 3 hold ledger 90 600 audit:40<check", "750 3 tally lock ledger 3 audit:40<check", \
        "750 3 tally lock quiet 1000 audit:44<check", "800 3 end"

#define bank_story(...) story_tell("switches cpus=2", BANK_LINES, ##__VA_ARGS__)
