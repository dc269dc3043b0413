// The `weft` command, with passes and an op of your own in it.

#include <iostream>

#include "steps.h"
#include "tools/weft_main.h"

int main(int argc, char** argv) {
  for (const absl::Status& added :
       {RegisterPoolFirst(), RegisterTemper(), RegisterTileConv()}) {
    if (added.ok()) continue;
    std::cerr << added.message() << "\n";
    return 1;
  }
  return weft::WeftMain(argc, argv);
}
