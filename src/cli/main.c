#include "base/cleanup.h"
#include "cli/command.h"

int main(int argc, char **argv)
{
    cleanup_watch_signals();
    return (int)command_main(argc, argv);
}
