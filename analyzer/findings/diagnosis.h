/*
 * What the rules share. Each rule is a file that recognises findings of one kind by their evidence,
 * and has remedy.h price them.
 */
#pragma once

#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/critical_path.h>
#include <threadlane/analyzer/findings.h>
#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/units.h>

#define TL_TIME(ns) (tl_figure_duration(ns).text)
#define TL_PART(part, whole) (tl_figure_percent(MIN((double)(part) / (double)(whole), 1)).text)

struct tl_diagnosis {
    struct tl_results *results;
    const struct tl_selection *selection;
    const struct tl_critical_path *path; /* the waiters' */
    int64_t range_ns;                    /* without its pauses */
    int64_t own_ns;                      /* of the range, what the tracer did not add */
    double capacity;
    int64_t least_cost_ns; /* that is worth a finding */
    int64_t paced_ns;      /* of the critical path: awaiting a timer or input, outside lock waits */
    bool deadlocked, hung, throttled;
    GArray *rows; /* struct tl_finding */
};

/* Takes the finding's text and its cycle. */
void tl_diagnosis_add(struct tl_diagnosis *diagnosis, struct tl_finding finding);

bool tl_diagnosis_has(const struct tl_diagnosis *diagnosis, enum tl_finding_kind kind);

bool tl_diagnosis_blames(const struct tl_diagnosis *diagnosis, const struct tl_family *family);

/* Removes the findings about a family, once a rule has found what lies behind them. */
void tl_diagnosis_withdraw(struct tl_diagnosis *diagnosis, const struct tl_family *family);

/* Whether the program accepts connections, and so reads from its sockets to wait for work. */
bool tl_diagnosis_serves(const struct tl_diagnosis *diagnosis);

/* The caller of the costliest of these sites, for a sentence. */
char *tl_sites_describe(const struct tl_sites *sites);
/* The same as a frame; or NULL. */
const struct tl_frame *tl_sites_place(const struct tl_sites *sites);

void tl_find_deadlocks(struct tl_diagnosis *diagnosis);
void tl_find_hang(struct tl_diagnosis *diagnosis);
void tl_find_costly_locks(struct tl_diagnosis *diagnosis);
void tl_find_starvation(struct tl_diagnosis *diagnosis);
void tl_find_barging(struct tl_diagnosis *diagnosis);
void tl_find_herd(struct tl_diagnosis *diagnosis);
void tl_find_polling(struct tl_diagnosis *diagnosis);
void tl_find_spinning(struct tl_diagnosis *diagnosis);
void tl_find_churn(struct tl_diagnosis *diagnosis);
void tl_find_bottleneck(struct tl_diagnosis *diagnosis);
void tl_find_hidden_locks(struct tl_diagnosis *diagnosis);
void tl_find_imbalance(struct tl_diagnosis *diagnosis);
void tl_find_throttling(struct tl_diagnosis *diagnosis);
void tl_find_oversubscription(struct tl_diagnosis *diagnosis);
void tl_find_serial_io(struct tl_diagnosis *diagnosis);
void tl_find_migration(struct tl_diagnosis *diagnosis);
void tl_find_stall(struct tl_diagnosis *diagnosis);

/* After the rules, with their findings in order. */
struct tl_run_verdict tl_diagnosis_verdict(const struct tl_diagnosis *diagnosis);

/* A lock's name as it stands in a sentence. */
const char *tl_lock_in_words(const struct tl_family *family);
