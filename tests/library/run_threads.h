#ifndef WEFT_TESTS_LIBRARY_RUN_THREADS_H_
#define WEFT_TESTS_LIBRARY_RUN_THREADS_H_

#include <pthread.h>
#include <stdio.h>

// Runs `work` on `count` threads at once, and prints how many failed. A thread
// fails by returning its argument.
static void RunThreads(int count, void* (*work)(void*)) {
  pthread_t threads[count];
  int failures = 0;
  for (int i = 0; i < count; ++i)
    pthread_create(&threads[i], NULL, work, &failures);
  for (int i = 0; i < count; ++i) {
    void* failed;
    pthread_join(threads[i], &failed);
    failures += failed != NULL;
  }
  printf("%d threads failed\n", failures);
}

#endif  // WEFT_TESTS_LIBRARY_RUN_THREADS_H_
