/* The wrappers' side of the marker API in threadlane/threadlane.h. */
#pragma once

/* Under the guard. Writes the spans that began in a pause and have not ended. */
void tl_marks_write_open_spans(void);

/* Under the guard. Drops those spans and their memory: at a thread's end, or in a forked child. */
void tl_marks_forget(void);
