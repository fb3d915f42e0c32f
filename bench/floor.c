/* The least that any client can take: bare libpq, no protocol and no safety. floor URL SQL REPEATS prints the row
 * count at the first result, then the time of each repeat in microseconds. */

#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    PGconn *connection = PQconnectdb(argv[1]);
    long repeats = strtol(argv[3], NULL, 10);
    for (long i = 0; i <= repeats; i++) {
        double start = now_us();
        PGresult *result = PQexecParams(connection, argv[2], 0, NULL, NULL, NULL, NULL, 0);
        double elapsed = now_us() - start;
        if (PQresultStatus(result) != PGRES_TUPLES_OK) {
            fputs(PQerrorMessage(connection), stderr);
            return 1;
        }
        printf("%.1f\n", i == 0 ? PQntuples(result) : elapsed);
        if (i == 0)
            fflush(stdout);
        PQclear(result);
    }
    PQfinish(connection);
    return 0;
}
