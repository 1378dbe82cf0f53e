/* The engine's state, and how a runner comes to stand still and to go on. */
#pragma once

#include "notes.h"

/* Holds that are nested deeper than this are not simulated. */
#define TL_MAX_OPEN_HOLDS 4

struct tl_runner;
struct tl_gate;
struct tl_simulated_lock;

/* Runners in order of arrival, linked through their `next`. */
struct tl_line {
    struct tl_runner *first, *last;
};

/* A long hold in progress. */
struct tl_open_hold {
    const struct tl_action *take;
    struct tl_gate *gate;
    double spent_ns; /* by all the threads that the runner stands for, without queueing */
    double left_ns;  /* of the script's time, until a shortened hold ends */
};

/* A script being performed. */
struct tl_runner {
    const struct tl_script *script;
    struct tl_action *action; /* the current one */
    double done_ns;           /* of that */
    double rest_ns;           /* to be waited out before the next */
    struct tl_open_hold open_holds[TL_MAX_OPEN_HOLDS];
    unsigned open_hold_count;
    double alone_ns; /* since its last AWAIT: its time alone, less its time in company */
    uint64_t dice;
    bool started, ended, helps;

    /* Why it stands still, and since when. */
    const struct tl_action *cause;
    double since_ns, core_ns, width;
    struct tl_line *line;    /* or NULL */
    struct tl_gate *gate;    /* whose line that is; or NULL */
    struct tl_gate *retries; /* the gate that it has been woken for; or NULL */
    struct tl_runner *next;
};

struct tl_alarm {
    double at;
    struct tl_runner *runner;
};

struct tl_alarms {
    struct tl_alarm *heap;
    size_t count;
};

/* Runners that compute at one rate. */
struct tl_class {
    double work_ns;          /* what one that computed all along would have done */
    double demand;           /* for cores */
    struct tl_alarms alarms; /* by `work_ns` */
};

struct tl_simulation {
    const struct tl_workload *workload;
    const struct tl_terms *terms;
    struct tl_notes *notes;
    struct tl_runner *runners;       /* by script */
    struct tl_simulated_lock *locks; /* by lock */
    double now_ns;
    struct tl_class classes[2];    /* by `is_favoured` */
    uint32_t spinners;             /* that await an event on a core */
    double spinning;               /* the cores that they took in the recording */
    struct tl_alarms delayed;      /* by `now_ns` */
    struct tl_line ready;          /* to go on at this instant */
    uint32_t timed_count;          /* of the alarms, those of scripts that do not repeat */
    uint32_t repeating_open_holds; /* and their wake-ups, which others wait for too */
};

void tl_line_push(struct tl_line *line, struct tl_runner *runner);
void tl_line_remove(struct tl_line *line, struct tl_runner *runner);

/* Each of these makes the runner stand still on account of `cause`. */
void tl_simulation_compute(struct tl_simulation *simulation, struct tl_runner *runner,
                           const struct tl_action *cause, double core_ns, double width);
void tl_simulation_delay(struct tl_simulation *simulation, struct tl_runner *runner,
                         const struct tl_action *cause, double delay_ns);
void tl_simulation_queue(struct tl_simulation *simulation, struct tl_runner *runner,
                         const struct tl_action *cause, struct tl_line *line);

/* Adds the time that it has stood still to the notes. `waker` may be NULL. */
void tl_simulation_note(const struct tl_simulation *simulation, const struct tl_runner *runner,
                        const struct tl_runner *waker);

/* Takes it out of its line, if it is in one, and makes it ready. `waker` may be NULL. */
void tl_simulation_resume(struct tl_simulation *simulation, struct tl_runner *runner,
                          const struct tl_runner *waker);

/* Lets time pass until the next alarm, and resumes its runner. Returns false if there is none. */
bool tl_simulation_advance(struct tl_simulation *simulation);
