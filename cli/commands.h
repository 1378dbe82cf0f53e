/* One function for each command. `argv[0]` is the command's name; it returns the exit status. */
#pragma once

enum {
    TL_EXIT_OK = 0,
    TL_EXIT_ERROR = 1,
    TL_EXIT_USAGE = 2,
};

int tl_control_main(int argc, char **argv);
int tl_diff_main(int argc, char **argv);
int tl_doctor_main(int argc, char **argv);
int tl_export_main(int argc, char **argv);
int tl_predict_main(int argc, char **argv);
int tl_record_main(int argc, char **argv);
int tl_symbols_main(int argc, char **argv);
int tl_report_main(int argc, char **argv);
int tl_render_main(int argc, char **argv);
