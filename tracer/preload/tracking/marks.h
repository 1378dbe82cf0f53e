/* The marks and spans of the marker API in threadlane/threadlane.h. */
#pragma once

/* Under the guard. */
void tl_marks_add(const char *name);
void tl_marks_begin_span(const char *name);
void tl_marks_end_span(void);

/* Under the guard. Writes the spans that began in a pause and have not ended. */
void tl_marks_write_open_spans(void);

/* Under the guard. Drops those spans and their memory: at a thread's end, or in a forked child. */
void tl_marks_forget(void);
