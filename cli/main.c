#include <stdio.h>

int main(void)
{
    puts("threadlane " THREADLANE_VERSION);
    return 0;
}
