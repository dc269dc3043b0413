#include "tools/weft_main.h"

int main(int argc, char** argv) { return weft::WeftMain(argc, argv); }
