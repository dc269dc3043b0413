// The first three steps of docs/tutorial.md. Each of these registers a pass.

#ifndef STEPS_H_
#define STEPS_H_

#include "absl/status/status.h"

absl::Status RegisterPoolFirst();
absl::Status RegisterTemper();
absl::Status RegisterTileConv();

#endif  // STEPS_H_
