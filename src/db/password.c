#include "db/password.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"

/* Cloud tokens run to a few kilobytes. */
enum { MAX_OUTPUT_BYTES = 65536 };

extern char **environ; /* macOS declares it nowhere */

static Error *failed(const TALLOC_CTX *ctx, const Db *db, const char *why)
{
    Error *error =
        error_new(ctx, ERROR_CONNECTION, "Cannot connect to %s: its password_command failed.", db->database->name);
    error->detail = text_format(error, "%s %s", db->database->password_command.items[0], why);
    return error;
}

/* The child gets neither stdin nor stdout, which carry the protocol. */
static int spawn(const TALLOC_CTX *ctx, const TextList *command, int output, pid_t *child)
{
    char **argv = NEW_ARRAY(ctx, char *, command->count + 1);
    memcpy(argv, command->items, command->count * sizeof *argv);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int status = posix_spawnp(child, command->items[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

static Error *collect(const TALLOC_CTX *ctx, const Db *db, int input, pid_t child, Buffer *output, int *status)
{
    for (;;) {
        char chunk[1024];
        TRY(deadline_poll(ctx, db->deadline, input, POLLIN));
        ssize_t length = read(input, chunk, sizeof chunk);
        if (length <= 0)
            break;
        buffer_add_bytes(output, chunk, (size_t)length);
        if (output->length > MAX_OUTPUT_BYTES)
            return failed(ctx, db, "printed more than a password");
    }
    while (waitpid(child, status, WNOHANG) == 0)
        TRY(deadline_sleep(ctx, db->deadline, 1));
    return NULL;
}

Error *password_from_command(const TALLOC_CTX *ctx, const Db *db, const char **password)
{
    int ends[2];
    if (pipe(ends) != 0)
        return failed(ctx, db, "could not be given a pipe");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    pid_t child;
    int spawn_error = spawn(ctx, &db->database->password_command, ends[1], &child);
    close(ends[1]);

    Buffer output = buffer_new(ctx);
    int status = 0;
    Error *error = spawn_error ? failed(ctx, db, text_format(ctx, "could not be started: %s", strerror(spawn_error)))
                               : collect(ctx, db, ends[0], child, &output, &status);
    close(ends[0]);
    if (error && !spawn_error) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    TRY(error);
    if (status != 0)
        return failed(ctx, db, text_format(ctx, "ended with status %d", WIFEXITED(status) ? WEXITSTATUS(status) : -1));
    *password = text_copy_bytes(ctx, output.data, strcspn(buffer_text(&output), "\r\n"));
    return **password ? NULL : failed(ctx, db, "printed no password");
}
