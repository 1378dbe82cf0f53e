/*
 * LTTng's file descriptors. They are moved to high numbers, so that the program gets the numbers
 * that it would get untraced, and the program cannot close them, so that LTTng never uses a number
 * that has come to mean one of the program's files.
 */
#pragma once

#include <stdbool.h>

struct msghdr;

/* LTTng's descriptors are all below this. */
#define TL_DESCRIPTOR_LIMIT 8192

/* Grows the descriptor table while that is cheap, before there are threads to share it. */
void tl_descriptors_reserve(void);

/* Returns the descriptor's new number. */
int tl_descriptors_adopt(int fd);
void tl_descriptors_adopt_received(struct msghdr *message);

void tl_descriptors_disown(int fd);
bool tl_descriptors_are_ours(int fd);

/* The lowest of ours that is at least `first`, or -1. */
int tl_descriptors_find_next(unsigned first);

void tl_descriptors_close_all(void);
